// Follows a walk through an array of cells of BYTES bytes, and gathers the words
// of the bus that hold a wanted cell into bursts.
//
// A tick stands for one aligned vector of memory: the one with its beat's first
// cell, and so with the last cells of the beat before. A burst stays inside an
// aligned block of at most 16 words, and so inside 4 KiB. It spans at most 128
// ticks, so that the queues behind it cannot fill while it is open.
module sl_bursts #(parameter BITS = 24, parameter LANES = 1, parameter BYTES = 4,
                   parameter ADDRESS = 32, parameter BUS = 4) (
  input clk, reset,
  input [7:0] step,  // From sl_walker
  input [BITS-1:0] x,
  input [LANES-1:0] wanted,  // Two cycles later
  input [ADDRESS-1:0] base,
  input [63:0] strides,  // {Of a plane, of a row}
  // Four cycles after the step:
  output valid,
  output [$clog2(BUS)-1:0] offset,  // Of the beat's first cell in its word
  output reg [LANES-1:0] used,      // The vector's wanted cells
  output opens_word,                // They are the first of their word
  output reg ends_word,
  output full,
  input taken,
  output request_valid,
  output [ADDRESS+3:0] request  // {Words less one, address}
);
  localparam W = $clog2(BUS), V = $clog2(LANES * BYTES);
  localparam B = W - V > 3 ? 7 - (W - V) : 4;
  localparam [31:0] IN_VECTOR = LANES * BYTES - 1, IN_BLOCK = (1 << B) - 1;
  wire [95:0] x_in_bytes = {{96-BITS{1'b0}}, x} << $clog2(BYTES);
  wire [95:0] row_stride = {64'b0, strides[31:0]}, plane_stride = {64'b0, strides[63:32]};
  reg [ADDRESS-1:0] corner, next_corner, plane, row;
  wire [ADDRESS-1:0] next_row = row + row_stride[ADDRESS-1:0];
  wire [ADDRESS-1:0] next_plane = plane + plane_stride[ADDRESS-1:0];

  always @(posedge clk) begin
    if (step[7]) corner <= base;
    else if (step[6]) corner <= next_corner;
    if (step[5]) {plane, row} <= {corner, corner};
    else if (step[0] && step[2]) {plane, row} <= {next_plane, next_plane};
    else if (step[0] && step[1]) row <= next_row;
    if (step[0] && step[1] && step[4]) next_corner <= next_row;
  end

  // Each is numbered by its cycles after the step.
  reg [ADDRESS-1:0] address1, address2, address3, address4;
  reg [5:1] valids;
  reg [4:1] ends_row;
  reg [LANES-1:0] wanted3, before3;
  wire [W-1:0] skew = (address3[W-1:0] & IN_VECTOR[W-1:0]) >> $clog2(BYTES);
  wire [2*LANES-1:0] skewed = {wanted3, before3} << skew;
  reg word_used;
  assign valid = valids[4];
  assign offset = address4[W-1:0];
  assign opens_word = |used && !word_used;

  always @(posedge clk) begin
    address1 <= row + x_in_bytes[ADDRESS-1:0];
    {address4, address3, address2} <= {address3, address2, address1};
    valids <= {valids[4] && ends_word, valids[3:1], step[0]};
    ends_row <= {ends_row[3:1], step[1]};
    if (valids[2]) {wanted3, before3} <= {wanted, wanted3};
    used <= skewed[LANES +: LANES];
    ends_word <= ends_row[3] || &(address3[W-1:0] | IN_VECTOR[W-1:0]);
    if (valid) word_used <= !ends_word && (word_used || |used);
    if (reset) {valids, wanted3, word_used} <= 0;
  end

  // From here on, a whole word at a time.
  reg [ADDRESS-1:W] word5, first;
  reg [3:0] length;
  reg used5, closes5, open, push;
  always @(posedge clk) begin
    word5 <= address4[ADDRESS-1:W];
    used5 <= word_used || |used;
    closes5 <= ends_row[4] || &(address4[W +: 4] | ~IN_BLOCK[3:0]);
    if (!open) {length, first} <= {4'd0, word5};
    else if (valids[5] && used5) length <= length + 1'b1;
    if (valids[5]) open <= used5 && !closes5;
    push <= valids[5] && (used5 ? closes5 : open);
    if (reset) {open, push} <= 0;
  end

  sl_fifo #(4 + ADDRESS - W, 32, 16) requests (clk, reset, push, {length, first}, full,
    taken, request_valid, request[ADDRESS+3:W]);
  assign request[W-1:0] = 0;
  wire unused = &{step, x_in_bytes, row_stride, plane_stride, skewed};
endmodule
