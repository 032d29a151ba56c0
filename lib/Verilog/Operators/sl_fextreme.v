// fmin or fmax: a NaN loses to a number, and a wins a tie. Combinational.
module sl_fextreme #(parameter WIDTH = 32, parameter MAXIMUM = 1) (
  input [WIDTH-1:0] a, b,
  output [WIDTH-1:0] y
);
  localparam E = WIDTH == 64 ? 11 : 8, M = WIDTH - 1 - E;

  wire [3:0] order;
  sl_fcompare #(WIDTH) compare (a, b, order);
  wire a_nan = a[WIDTH-2:0] > {{E{1'b1}}, {M{1'b0}}};
  assign y = a_nan || order == (MAXIMUM != 0 ? 4'b0100 : 4'b0010) ? b : a;
endmodule
