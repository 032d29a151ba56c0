// Which of LANES points are in a box. Latency 2.
module sl_each_inside #(parameter RANK = 2, parameter BITS = 24, parameter LANES = 1) (
  input clk,
  input [LANES*RANK*BITS-1:0] at,
  input [2*RANK*BITS-1:0] box,
  output [LANES-1:0] y
);
  genvar l;
  generate
    for (l = 0; l < LANES; l = l + 1) begin : lane
      sl_inside #(RANK, BITS, 1) test (clk, at[l*RANK*BITS +: RANK*BITS], box, y[l]);
    end
  endgenerate
endmodule
