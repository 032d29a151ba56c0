// A loop's counter in each lane. It rises by STRIDE from lane to lane. Latency 2.
module sl_counter #(parameter BITS = 24, parameter LANES = 1, parameter STRIDE = 1) (
  input clk,
  input [63:0] origin,
  input [BITS-1:0] at,
  output reg [64*LANES-1:0] y
);
  reg [63:0] first;
  integer l;
  always @(posedge clk) begin
    first <= origin + {{64-BITS{1'b0}}, at};
    for (l = 0; l < LANES; l = l + 1) y[64*l +: 64] <= first + {32'b0, STRIDE * l};
  end
endmodule
