// a * b. Latency 5.
module sl_fmul #(parameter WIDTH = 32) (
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
  reg sign1, infinite1, nan1;
  always @(posedge clk) if (ce) begin
    a1 <= a_m;
    b1 <= b_m;
    exponent1 <= a_e + b_e;
    sign1 <= a[WIDTH-1] != b[WIDTH-1];
    infinite1 <= a_inf || b_inf;
    nan1 <= a_nan || b_nan || (a_inf && b_m == 0) || (b_inf && a_m == 0);
  end

  reg [2*M+1:0] product2;
  reg [12:0] exponent2;
  reg sign2, infinite2, nan2;
  always @(posedge clk) if (ce) begin
    product2 <= a1 * b1;
    exponent2 <= exponent1 - (BIAS - 13'd1);
    {sign2, infinite2, nan2} <= {sign1, infinite1, nan1};
  end

  sl_fround #(WIDTH, 2 * M + 2) round (clk, ce, sign2, infinite2, nan2, exponent2, product2, y);
endmodule
