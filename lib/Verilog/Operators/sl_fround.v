// Normalises, rounds to nearest even and packs. Latency 3.
//
// The value is mantissa * 2^(exponent - bias - (BITS - 1)), with a signed
// exponent and BITS >= M + 3. A sticky bit must stay below the guard bit when
// the mantissa is normalised. Every NaN is the negative quiet one, as on x86.
module sl_fround #(parameter WIDTH = 32, parameter BITS = 28) (
  input clk, ce,
  input sign, infinite, nan,
  input [12:0] exponent,
  input [BITS-1:0] mantissa,
  output reg [WIDTH-1:0] y
);
  localparam E = WIDTH == 64 ? 11 : 8, M = WIDTH - 1 - E;
  localparam signed [12:0] OVERFLOW = (13'd1 << E) - 13'd1;

  wire [BITS-1:0] normal;
  wire [12:0] zeros;
  sl_normalize #(BITS) normalize (mantissa, normal, zeros);
  reg [M+2:0] mantissa1;
  reg signed [12:0] exponent1;
  reg sign1, infinite1, nan1;
  always @(posedge clk) if (ce) begin
    mantissa1 <= {normal[BITS-1 -: M+2], normal[BITS-M-3:0] != 0};
    exponent1 <= exponent - zeros;
    {sign1, infinite1, nan1} <= {sign, infinite, nan};
  end

  wire [M+2:0] aligned;
  sl_align #(M + 3) subnormal (mantissa1, exponent1 < 1 ? 13'd1 - exponent1 : 13'd0, aligned);
  reg [WIDTH-2:0] truncated2;
  reg up2, sign2, infinite2, nan2;
  always @(posedge clk) if (ce) begin
    truncated2 <= {aligned[M+2] ? exponent1[E-1:0] : {E{1'b0}}, aligned[M+1:2]};
    up2 <= aligned[1] && (aligned[2] || aligned[0]);
    infinite2 <= infinite1 || (mantissa1[M+2] && exponent1 >= OVERFLOW);
    {sign2, nan2} <= {sign1, nan1};
  end

  // A carry out of the fraction steps the exponent, up to infinity.
  always @(posedge clk) if (ce)
    y <= nan2 ? {{(E+2){1'b1}}, {(M-1){1'b0}}}
       : infinite2 ? {sign2, {E{1'b1}}, {M{1'b0}}}
       : {sign2, truncated2 + {{(WIDTH-2){1'b0}}, up2}};
endmodule
