// The fields of a number without its sign, with the mantissa's top bit set
// unless it is zero. Latency 4, or 5 for 64 bits.
module sl_float_normal #(parameter E = 8, parameter M = 23) (
  input clk, ce,
  input [E+M-1:0] a,
  output [12:0] exponent,
  output [M:0] mantissa,
  output infinite, nan
);
  localparam STEPS = $clog2(M + 1);

  wire [12:0] a_e, held_e, zeros;
  wire [M:0] a_m;
  wire a_inf, a_nan;
  sl_funpack #(E, M) unpack (a, a_e, a_m, a_inf, a_nan);
  reg [M:0] a1;
  always @(posedge clk) if (ce) a1 <= a_m;
  sl_shift_left #(M + 1, STEPS) normalize (clk, ce, a1, mantissa, zeros);
  sl_pipe #(15, STEPS - 1) beside (clk, ce, {a_e, a_inf, a_nan}, {held_e, infinite, nan});
  assign exponent = held_e - zeros;
endmodule
