// a * b. Latency 12, or 14 for 64 bits.
module sl_float_multiply #(parameter WIDTH = 32) (
  input clk, ce,
  input [WIDTH-1:0] a, b,
  output [WIDTH-1:0] y
);
  localparam E = WIDTH == 64 ? 11 : 8, M = WIDTH - 1 - E;
  localparam [12:0] BIAS = (13'd1 << (E - 1)) - 13'd1;

  wire [12:0] a_e, b_e;
  wire [M:0] a_m, b_m;
  wire a_inf, b_inf, a_nan, b_nan;
  sl_funpack #(E, M) unpack_a (a[WIDTH-2:0], a_e, a_m, a_inf, a_nan);
  sl_funpack #(E, M) unpack_b (b[WIDTH-2:0], b_e, b_m, b_inf, b_nan);
  reg [M:0] a1, b1;
  reg [12:0] exponent1;
  reg sign1, infinite1, zero1, nan1;
  always @(posedge clk) if (ce) begin
    a1 <= a_m;
    b1 <= b_m;
    exponent1 <= a_e + b_e;
    sign1 <= a[WIDTH-1] != b[WIDTH-1];
    infinite1 <= a_inf || b_inf;
    zero1 <= a[WIDTH-2:0] == 0 || b[WIDTH-2:0] == 0;
    nan1 <= a_nan || b_nan;
  end

  wire [2*M+1:0] product;
  wire [12:0] exponent;
  wire sign, infinite, nan;
  sl_product #(M + 1, M + 1) multiply (clk, ce, a1, b1, product);
  sl_pipe #(16, WIDTH == 64 ? 4 : 3) beside (clk, ce,
    {sign1, infinite1, nan1 || (infinite1 && zero1), exponent1 - (BIAS - 13'd1)},
    {sign, infinite, nan, exponent});
  sl_float_round #(WIDTH, 2 * M + 2) round (clk, ce, sign, infinite, nan, exponent, product, y);
endmodule
