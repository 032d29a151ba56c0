// A table of 2^ADDRESS words that is loaded between packets. Latency 1.
module sl_table #(parameter WIDTH = 32, parameter ADDRESS = 8) (
  input clk, ce, write,
  input [ADDRESS-1:0] write_at,
  input [WIDTH-1:0] data,
  input [ADDRESS-1:0] a,
  output reg [WIDTH-1:0] y
);
  (* ram_style = "block", no_rw_check *) reg [WIDTH-1:0] words [0:(1<<ADDRESS)-1];
  always @(posedge clk) begin
    if (write) words[write_at] <= data;
    if (ce) y <= words[a];
  end
endmodule
