// Between single and double precision. Latency 8 to widen, and else 6.
module sl_float_resize #(parameter FROM = 64, parameter WIDTH = 32) (
  input clk, ce,
  input [FROM-1:0] a,
  output [WIDTH-1:0] y
);
  localparam E = FROM == 64 ? 11 : 8, M = FROM - 1 - E;
  localparam [12:0] OLD_BIAS = FROM == 64 ? 1023 : 127, NEW_BIAS = WIDTH == 64 ? 1023 : 127;

  wire [12:0] a_e;
  wire [M:0] a_m;
  wire a_inf, a_nan;
  sl_funpack #(E, M) unpack (a[FROM-2:0], a_e, a_m, a_inf, a_nan);
  reg [12:0] exponent1;
  reg [M:0] a1;
  reg sign1, infinite1, nan1;
  always @(posedge clk) if (ce) begin
    exponent1 <= a_e + (NEW_BIAS - OLD_BIAS);
    {sign1, a1, infinite1, nan1} <= {a[FROM-1], a_m, a_inf, a_nan};
  end

  // Only in a wider format does a subnormal number become normal.
  sl_float_round #(WIDTH, 56, FROM < WIDTH ? 5 : 1) round (clk, ce, sign1, infinite1, nan1, exponent1,
                                                           {a1, {(55-M){1'b0}}}, y);
endmodule
