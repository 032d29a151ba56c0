// Reads an array. It asks for words as the walk passes them, and leaves a note
// of each tick. When the note comes due, it picks the beat out of the words.
module sl_reader #(parameter BITS = 24, parameter LANES = 1, parameter BYTES = 4,
                   parameter ADDRESS = 32, parameter BUS = 4, parameter DEPTH = 512) (
  input clk, reset,
  input [7:0] step,  // These and the request are as in sl_bursts
  input [BITS-1:0] x,
  input [LANES-1:0] wanted,
  input [ADDRESS-1:0] base,
  input [63:0] strides,
  output full,
  input taken,
  output request_valid,
  output [ADDRESS+3:0] request,
  input arrives,
  input [8*BUS-1:0] data,
  output [$clog2(BUS):0] note,  // Four cycles after the step
  input [$clog2(BUS):0] due,
  output waits,  // The due note's word has not come
  input take,
  output reg [8*BYTES*LANES-1:0] cells  // Three cycles after take
);
  localparam W = $clog2(BUS), VECTOR = 8 * BYTES * LANES;
  localparam [31:0] IN_VECTOR = LANES * BYTES - 1, SKEW = (LANES - 1) * BYTES;
  wire [LANES-1:0] used;
  wire valid, ends_word, crowded, has_word;
  wire [8*BUS-1:0] next_word;
  sl_bursts #(BITS, LANES, BYTES, ADDRESS, BUS) bursts (clk, reset, step, x, wanted, base, strides,
    valid, note[W-1:0], used, note[W], ends_word, full, taken, request_valid, request);
  // Each word has a note, so this has room whenever the notes' queue has.
  sl_fifo #(8 * BUS, DEPTH, 1) queue (clk, reset, arrives, data, crowded,
    take && due[W], has_word, next_word);
  assign waits = due[W] && !has_word;

  reg [8*BUS-1:0] word;
  reg [W-1:0] offset1, offset2;
  reg [VECTOR-1:0] vector, earlier;
  reg took;
  wire [8*BUS-1:0] picked = word >> {offset1 & ~IN_VECTOR[W-1:0], 3'b0};
  wire [2*VECTOR-1:0] joined = {vector, earlier} >> {offset2 & SKEW[W-1:0], 3'b0};
  always @(posedge clk) begin
    if (take && due[W]) word <= next_word;
    {offset2, offset1} <= {offset1, due[W-1:0]};
    took <= take;
    if (took) {vector, earlier} <= {picked[VECTOR-1:0], vector};
    cells <= LANES > 1 ? joined[VECTOR-1:0] : vector;
  end
  wire unused = &{valid, used, ends_word, crowded, picked, joined};
endmodule
