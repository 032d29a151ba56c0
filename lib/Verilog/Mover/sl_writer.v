// Writes the wanted cells of an array. A burst is asked for when its last word
// is known, so the write channel never waits for the pipeline.
module sl_writer #(parameter BITS = 24, parameter LANES = 1, parameter BYTES = 4,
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
  input [8*BYTES*LANES-1:0] cells,  // In the cycle before the step
  input pop,
  output has_word,
  output [9*BUS-1:0] next_word  // {Strobes, data}
);
  localparam W = $clog2(BUS), SPAN = BYTES * LANES, VECTOR = 8 * SPAN;
  localparam [31:0] IN_VECTOR = SPAN - 1, SKEW = (LANES - 1) * BYTES;
  wire [W-1:0] offset;
  wire [LANES-1:0] used;
  wire [VECTOR-1:0] beat;
  wire valid, opens_word, ends_word, many_requests, many_words;
  sl_bursts #(BITS, LANES, BYTES, ADDRESS, BUS) bursts (clk, reset, step, x, wanted, base, strides,
    valid, offset, used, opens_word, ends_word, many_requests, taken, request_valid, request);
  sl_pipe #(VECTOR, 5) delay (clk, 1'b1, cells, beat);
  assign full = many_requests || many_words;

  reg [VECTOR-1:0] earlier, vector;
  reg [W-1:0] slot;
  reg [LANES-1:0] used5;
  reg [8*BUS-1:0] word = 0;
  reg [BUS-1:0] strobes;
  reg ends5, ends6, any;
  wire [2*VECTOR-1:0] joined = {beat, earlier} << {offset & SKEW[W-1:0], 3'b0};
  integer c;
  always @(posedge clk) begin
    if (valid) earlier <= beat;
    vector <= joined[VECTOR +: VECTOR];
    slot <= offset & ~IN_VECTOR[W-1:0];
    used5 <= valid ? used : 0;
    {ends6, ends5} <= {ends5, valid && ends_word};
    any <= |used5 || (any && !ends6);
    if (ends6 || reset) strobes <= 0;
    if (reset) {ends5, ends6, any, used5} <= 0;
    else for (c = 0; c < BUS; c = c + BYTES)
      if (used5[c % SPAN / BYTES] && slot == (c[W-1:0] & ~IN_VECTOR[W-1:0])) begin
        word[8*c +: 8*BYTES] <= vector[8*(c % SPAN) +: 8*BYTES];
        strobes[c +: BYTES] <= {BYTES{1'b1}};
      end
  end

  sl_fifo #(9 * BUS, DEPTH, 16) queue (clk, reset, ends6 && any, {strobes, word}, many_words,
    pop, has_word, next_word);
  wire unused = &{opens_word, joined};
endmodule
