// Shifts right, by whole bytes and then by bits. The lowest bit is sticky: set
// if any bit at or below it was. Latency 2.
module sl_shift_right #(parameter BITS = 27) (
  input clk, ce,
  input [BITS-1:0] a,
  input [12:0] distance,
  output reg [BITS-1:0] y
);
  localparam S = $clog2(BITS);
  wire [S-1:0] coarse = {distance[S-1:3], 3'b0};
  wire beyond = distance[12:S] != 0;
  reg [BITS-1:0] a1;
  reg [2:0] fine1;
  reg beyond1, lost1, any1;
  wire lost = lost1 || (a1[7:0] & ~(8'hff << fine1)) != 0;
  always @(posedge clk) if (ce) begin
    a1 <= a >> coarse;
    lost1 <= (a & ~({BITS{1'b1}} << coarse)) != 0;
    {fine1, beyond1, any1} <= {distance[2:0], beyond, a != 0};
    y <= beyond1 ? {{(BITS-1){1'b0}}, any1} : a1 >> fine1 | {{(BITS-1){1'b0}}, lost};
  end
endmodule
