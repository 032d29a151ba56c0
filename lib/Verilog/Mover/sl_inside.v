// Which of the LANES cells from a point on are in a box. Latency 2.
module sl_inside #(parameter RANK = 2, parameter BITS = 24, parameter LANES = 1) (
  input clk,
  input [RANK*BITS-1:0] at,
  input [2*RANK*BITS-1:0] box,
  output reg [LANES-1:0] y
);
  localparam L = LANES > 1 ? $clog2(LANES) : 1;
  reg [BITS:0] to_low, to_high;
  reg [RANK-1:0] past_low, before_high;
  wire [LANES-1:0] all = {LANES{1'b1}};
  wire [LANES-1:0] from_low = to_low[BITS] ? all : |to_low[BITS-1:L] ? 0 : all << to_low[L-1:0];
  wire [LANES-1:0] from_high = to_high[BITS] ? all : |to_high[BITS-1:L] ? 0 : all << to_high[L-1:0];

  integer d;
  always @(posedge clk) begin
    to_low <= {1'b0, box[BITS +: BITS]} - {1'b0, at[0 +: BITS]};
    to_high <= {1'b0, box[0 +: BITS]} - {1'b0, at[0 +: BITS]};
    {past_low, before_high} <= {2*RANK{1'b1}};
    for (d = LANES > 1 ? 1 : 0; d < RANK; d = d + 1) begin
      past_low[d] <= at[d*BITS +: BITS] >= box[(2*d+1)*BITS +: BITS];
      before_high[d] <= at[d*BITS +: BITS] < box[2*d*BITS +: BITS];
    end
    y <= !(&{past_low, before_high}) ? 0 : LANES > 1 ? from_low & ~from_high : all;
  end
endmodule
