// Shifts right. The lowest bit is sticky: set if any bit at or below it was.
// Combinational.
module sl_align #(parameter BITS = 27) (
  input [BITS-1:0] a,
  input [12:0] distance,
  output [BITS-1:0] y
);
  localparam S = $clog2(BITS);
  wire [S-1:0] limited = distance[12:S] != 0 ? {S{1'b1}} : distance[S-1:0];
  wire lost = (a & ~({BITS{1'b1}} << limited)) != 0;
  assign y = a >> limited | {{(BITS-1){1'b0}}, lost};
endmodule
