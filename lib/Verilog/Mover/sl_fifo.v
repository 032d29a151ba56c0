// A queue of DEPTH words, a power of two. Its head is in a register, as a block
// RAM's output is slow. Whoever fills it may push MARGIN - 2 more words after
// seeing full.
module sl_fifo #(parameter WIDTH = 8, parameter DEPTH = 16, parameter MARGIN = 8) (
  input clk, reset,
  input push,
  input [WIDTH-1:0] a,
  output reg full,
  input pop,
  output reg valid,
  output reg [WIDTH-1:0] y
);
  localparam A = $clog2(DEPTH);
  localparam [31:0] LIMIT = DEPTH - MARGIN;
  (* no_rw_check *) reg [WIDTH-1:0] words [0:DEPTH-1];
  reg [WIDTH-1:0] next;
  reg [A-1:0] write_at, read_at;
  reg [A:0] stored;
  reg any_stored, next_valid;
  wire advance = !valid || pop;
  wire read = any_stored && (!next_valid || advance);

  always @(posedge clk) begin
    if (push) words[write_at] <= a;
    if (read) next <= words[read_at];
    if (advance) y <= next;
  end

  always @(posedge clk) begin
    if (push) write_at <= write_at + 1'b1;
    if (read) read_at <= read_at + 1'b1;
    if (push != read) stored <= stored + {{A{!push}}, 1'b1};
    any_stored <= push || stored[A:1] != 0 || (any_stored && !read);
    next_valid <= read || (next_valid && !advance);
    if (advance) valid <= next_valid;
    full <= stored >= LIMIT[A:0];
    if (reset) {write_at, read_at, stored, any_stored, next_valid, valid, full} <= 0;
  end
endmodule
