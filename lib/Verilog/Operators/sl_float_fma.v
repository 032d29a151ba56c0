// a * b + c, rounded once. Latency 17, or 18 for 64 bits.
//
// The sum is formed in a window of {c, 2 bits, product, 3 bits}, in which c
// moves right to its place. If its place is further left, c stays: the product
// is then below a quarter of c's last bit either way, and only its sign counts.
module sl_float_fma #(parameter WIDTH = 32) (
  input clk, ce,
  input [WIDTH-1:0] a, b, c,
  output [WIDTH-1:0] y
);
  localparam E = WIDTH == 64 ? 11 : 8, M = WIDTH - 1 - E;
  localparam [12:0] BIAS = (13'd1 << (E - 1)) - 13'd1;
  localparam BITS = 3 * M + 8;
  localparam [12:0] ABOVE = WIDTH == 64 ? 13'd56 : 13'd27; // M + 4

  wire [12:0] a_e, b_e, c_e;
  wire [M:0] a_m, b_m, c_m;
  wire a_inf, b_inf, c_inf, a_nan, b_nan, c_nan;
  sl_funpack #(E, M) unpack_a (a[WIDTH-2:0], a_e, a_m, a_inf, a_nan);
  sl_funpack #(E, M) unpack_b (b[WIDTH-2:0], b_e, b_m, b_inf, b_nan);
  sl_funpack #(E, M) unpack_c (c[WIDTH-2:0], c_e, c_m, c_inf, c_nan);
  reg [M:0] a1, b1;
  reg [12:0] product_e1, c_e1;
  reg product_sign1, product_inf1, product_zero1, c_sign1, c_inf1, nan1;
  always @(posedge clk) if (ce) begin
    {a1, b1} <= {a_m, b_m};
    product_e1 <= a_e + b_e;
    product_sign1 <= a[WIDTH-1] != b[WIDTH-1];
    product_inf1 <= a_inf || b_inf;
    product_zero1 <= a[WIDTH-2:0] == 0 || b[WIDTH-2:0] == 0;
    {c_sign1, c_e1, c_inf1} <= {c[WIDTH-1], c_e, c_inf};
    nan1 <= a_nan || b_nan || c_nan;
  end

  reg [12:0] window_e2, c_e2, exponent3, distance3;
  reg product_zero2;
  wire [12:0] distance = window_e2 - c_e2;
  wire c_stays = product_zero2 || distance[12];
  always @(posedge clk) if (ce) begin
    window_e2 <= product_e1 + (ABOVE - BIAS);
    {c_e2, product_zero2} <= {c_e1, product_zero1};
    exponent3 <= c_stays ? c_e2 : window_e2;
    distance3 <= c_stays ? 13'd0 : distance;
  end

  wire [M:0] c3;
  wire [BITS-1:0] c5;
  wire [2*M+1:0] product, product5;
  sl_pipe #(M + 1, 3) addend (clk, ce, c_m, c3);
  sl_shift_right #(BITS) align (clk, ce, {c3, {(2*M+7){1'b0}}}, distance3, c5);
  sl_product #(M + 1, M + 1) multiply (clk, ce, a1, b1, product);
  generate
    if (WIDTH == 64) begin : on_time
      assign product5 = product;
    end else begin : early
      sl_pipe #(2 * M + 2, 1) hold (clk, ce, product, product5);
    end
  endgenerate

  wire differ = product_sign1 != c_sign1;
  wire sign7, subtract5, subtract7, infinite8, nan8;
  wire [12:0] exponent8;
  sl_pipe #(1, 6) signs (clk, ce, c_inf1 ? c_sign1 : product_sign1, sign7);
  sl_pipe #(1, 4) to_add (clk, ce, differ && !product_inf1 && !c_inf1, subtract5);
  sl_pipe #(1, 2) to_choose (clk, ce, subtract5, subtract7);
  sl_pipe #(2, 7) specials (clk, ce,
    {product_inf1 || c_inf1, nan1 || (product_inf1 && (product_zero1 || (c_inf1 && differ)))},
    {infinite8, nan8});
  sl_pipe #(13, 5) exponents (clk, ce, exponent3 + 13'd1, exponent8);

  // Of a difference, both ways are taken, and the one that is not negative wins.
  wire [BITS:0] placed = {{(M+4){1'b0}}, product5, 3'b0};
  wire [BITS:0] forth7, back7;
  sl_wide_add #(BITS + 1) forth (clk, ce, placed, {1'b0, c5} ^ {(BITS+1){subtract5}}, subtract5, forth7);
  sl_wide_add #(BITS + 1) back (clk, ce, {1'b0, c5}, ~placed, 1'b1, back7);
  wire negative = subtract7 && forth7[BITS];
  reg [BITS:0] magnitude8;
  reg sign8;
  always @(posedge clk) if (ce) begin
    magnitude8 <= negative ? back7 : forth7;
    // x - x is +0.
    sign8 <= negative ? !sign7 : sign7 && (!subtract7 || back7[BITS]);
  end

  sl_float_round #(WIDTH, BITS + 1) round (clk, ce, sign8, infinite8, nan8, exponent8, magnitude8, y);
endmodule
