// Normalises, rounds to nearest even and packs. The latency is 4 more than that
// of sl_shift_left.
//
// The value is mantissa * 2^(exponent - bias - (BITS - 1)), with a signed
// exponent and BITS >= M + 3. Unless the result is subnormal, the mantissa has
// fewer than 2^STEPS leading zeros. A sticky bit must stay below the guard bit
// when it is normalised. Every NaN is the negative quiet one, as on x86.
module sl_float_round #(parameter WIDTH = 32, parameter BITS = 28, parameter STEPS = $clog2(BITS)) (
  input clk, ce,
  input sign, infinite, nan,
  input [12:0] exponent,
  input [BITS-1:0] mantissa,
  output reg [WIDTH-1:0] y
);
  localparam E = WIDTH == 64 ? 11 : 8, M = WIDTH - 1 - E;
  localparam signed [12:0] OVERFLOW = (13'd1 << E) - 13'd1;

  wire [BITS-1:0] normal;
  wire [12:0] zeros, exponent0;
  wire sign0, infinite0, nan0;
  sl_shift_left #(BITS, STEPS) normalize (clk, ce, mantissa, normal, zeros);
  sl_pipe #(16, STEPS > 3 ? STEPS - 2 : (STEPS + 1) / 2) beside (clk, ce,
    {sign, infinite, nan, exponent}, {sign0, infinite0, nan0, exponent0});

  // 1 - (exponent - zeros): how far a subnormal result moves back.
  wire [12:0] below = zeros + ~exponent0 + 13'd2;
  reg [M+2:0] mantissa1;
  reg signed [12:0] exponent1;
  reg [12:0] below1;
  reg sign1, infinite1, nan1;
  always @(posedge clk) if (ce) begin
    mantissa1 <= {normal[BITS-1 -: M+2], normal[BITS-M-3:0] != 0};
    exponent1 <= exponent0 - zeros;
    below1 <= below[12] ? 13'd0 : below;
    {sign1, infinite1, nan1} <= {sign0, infinite0, nan0};
  end

  wire [M+2:0] aligned3;
  wire [E-1:0] field3;
  wire sign3, infinite3, nan3;
  sl_shift_right #(M + 3) subnormal (clk, ce, mantissa1, below1, aligned3);
  sl_pipe #(E + 3, 2) fields (clk, ce,
    {sign1, infinite1 || (mantissa1[M+2] && exponent1 >= OVERFLOW), nan1,
     mantissa1[M+2] && !exponent1[12] ? exponent1[E-1:0] : {E{1'b0}}},
    {sign3, infinite3, nan3, field3});

  // A carry out of the fraction steps the exponent, up to infinity.
  wire up = aligned3[1] && (aligned3[2] || aligned3[0]);
  wire unused = aligned3[M+2];
  always @(posedge clk) if (ce)
    y <= nan3 ? {{(E+2){1'b1}}, {(M-1){1'b0}}}
       : infinite3 ? {sign3, {E{1'b1}}, {M{1'b0}}}
       : {sign3, {field3, aligned3[M+1:2]} + {{(WIDTH-2){1'b0}}, up}};
endmodule
