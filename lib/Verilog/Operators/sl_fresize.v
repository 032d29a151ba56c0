// Between single and double precision. Latency 3.
module sl_fresize #(parameter FROM = 64, parameter WIDTH = 32) (
  input clk, ce,
  input [FROM-1:0] a,
  output [WIDTH-1:0] y
);
  localparam E = FROM == 64 ? 11 : 8, M = FROM - 1 - E;
  localparam [12:0] OLD_BIAS = FROM == 64 ? 1023 : 127, NEW_BIAS = WIDTH == 64 ? 1023 : 127;

  wire [12:0] exponent;
  wire [M:0] mantissa;
  wire infinite, nan;
  sl_funpack #(E, M) unpack (a[FROM-2:0], exponent, mantissa, infinite, nan);
  sl_fround #(WIDTH, 56) round (clk, ce, a[FROM-1], infinite, nan, exponent + (NEW_BIAS - OLD_BIAS),
                                {mantissa, {(55-M){1'b0}}}, y);
endmodule
