// a * b + c, rounded once. Latency 7.
//
// The sum is formed in a window of {c, 2 bits, product, 3 bits}, in which c
// moves right to its place. If its place is further left, c stays: the product
// is then below a quarter of c's last bit either way, and only its sign counts.
module sl_fma #(parameter WIDTH = 32) (
  input clk, ce,
  input [WIDTH-1:0] a, b, c,
  output [WIDTH-1:0] y
);
  localparam E = WIDTH == 64 ? 11 : 8, M = WIDTH - 1 - E;
  localparam [12:0] BIAS = (13'd1 << (E - 1)) - 13'd1;
  localparam BITS = 3 * M + 8;
  localparam [12:0] ABOVE = WIDTH == 64 ? 13'd56 : 13'd27; // M + 4

  wire [12:0] a_e, b_e;
  wire [M:0] a_m, b_m;
  wire a_inf, b_inf, a_nan, b_nan;
  sl_funpack #(E, M) unpack_a (a[WIDTH-2:0], a_e, a_m, a_inf, a_nan);
  sl_funpack #(E, M) unpack_b (b[WIDTH-2:0], b_e, b_m, b_inf, b_nan);
  wire [12:0] c_e;
  wire [M:0] c_m;
  wire c_inf, c_nan;
  sl_funpack #(E, M) unpack_c (c[WIDTH-2:0], c_e, c_m, c_inf, c_nan);
  wire product_sign = a[WIDTH-1] != b[WIDTH-1];
  wire product_inf = a_inf || b_inf;
  wire product_zero = a_m == 0 || b_m == 0;
  wire subtract = product_sign != c[WIDTH-1];
  wire signed [12:0] window_e = a_e + b_e + (ABOVE - BIAS);
  wire c_stays = product_zero || window_e < $signed(c_e);
  reg [M:0] a1, b1, c1;
  reg [12:0] exponent1, distance1;
  reg sign1, subtract1, infinite1, nan1;
  always @(posedge clk) if (ce) begin
    a1 <= a_m;
    b1 <= b_m;
    c1 <= c_m;
    exponent1 <= c_stays ? c_e : window_e;
    distance1 <= c_stays ? 13'd0 : window_e - c_e;
    sign1 <= c_inf ? c[WIDTH-1] : product_sign;
    subtract1 <= subtract && !product_inf && !c_inf;
    infinite1 <= product_inf || c_inf;
    nan1 <= a_nan || b_nan || c_nan || (product_inf && (product_zero || (c_inf && subtract)));
  end

  wire [BITS-1:0] aligned;
  sl_align #(BITS) align ({c1, {(2*M+7){1'b0}}}, distance1, aligned);
  reg [2*M+1:0] product2;
  reg [BITS-1:0] c2;
  reg [12:0] exponent2;
  reg sign2, subtract2, infinite2, nan2;
  always @(posedge clk) if (ce) begin
    product2 <= a1 * b1;
    c2 <= aligned;
    {exponent2, sign2, subtract2, infinite2, nan2} <= {exponent1, sign1, subtract1, infinite1, nan1};
  end

  reg [BITS:0] sum3;
  reg [12:0] exponent3;
  reg sign3, subtract3, infinite3, nan3;
  always @(posedge clk) if (ce) begin
    sum3 <= {{(M+4){1'b0}}, product2, 3'b0} + (subtract2 ? ~{1'b0, c2} : {1'b0, c2}) + {{BITS{1'b0}}, subtract2};
    {exponent3, sign3, subtract3, infinite3, nan3} <= {exponent2, sign2, subtract2, infinite2, nan2};
  end

  wire negative = subtract3 && sum3[BITS];
  reg [BITS:0] magnitude4;
  reg [12:0] exponent4;
  reg sign4, infinite4, nan4;
  always @(posedge clk) if (ce) begin
    magnitude4 <= negative ? -sum3 : sum3;
    exponent4 <= exponent3 + 13'd1;
    // x - x is +0.
    sign4 <= sign3 != negative && !(subtract3 && sum3 == 0);
    {infinite4, nan4} <= {infinite3, nan3};
  end

  sl_fround #(WIDTH, BITS + 1) round (clk, ce, sign4, infinite4, nan4, exponent4, magnitude4, y);
endmodule
