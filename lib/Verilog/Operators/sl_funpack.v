// The fields of an IEEE-754 number, without its sign. A finite one is
// mantissa * 2^(exponent - bias - M), subnormal or not. Combinational.
module sl_funpack #(parameter E = 8, parameter M = 23) (
  input [E+M-1:0] a,
  output [12:0] exponent,
  output [M:0] mantissa,
  output infinite, nan
);
  wire [E-1:0] field = a[E+M-1:M];
  assign exponent = {{(13-E){1'b0}}, field[E-1:1], field[0] || field == 0};
  assign mantissa = {field != 0, a[M-1:0]};
  assign infinite = &field && a[M-1:0] == 0;
  assign nan = &field && a[M-1:0] != 0;
endmodule
