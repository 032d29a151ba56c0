// a + b. Latency 6.
module sl_fadd #(parameter WIDTH = 32) (
  input clk, ce,
  input [WIDTH-1:0] a, b,
  output [WIDTH-1:0] y
);
  localparam E = WIDTH == 64 ? 11 : 8, M = WIDTH - 1 - E;

  reg [WIDTH-1:0] big1, little1;
  wire swap = a[WIDTH-2:0] < b[WIDTH-2:0];
  always @(posedge clk) if (ce) begin
    big1 <= swap ? b : a;
    little1 <= swap ? a : b;
  end

  wire [12:0] big_e, little_e;
  wire [M:0] big_m, little_m;
  wire big_inf, little_inf, big_nan, little_nan;
  wire [M+3:0] aligned;
  sl_funpack #(E, M) unpack_big (big1[WIDTH-2:0], big_e, big_m, big_inf, big_nan);
  sl_funpack #(E, M) unpack_little (little1[WIDTH-2:0], little_e, little_m, little_inf, little_nan);
  sl_align #(M + 4) align ({little_m, 3'b0}, big_e - little_e, aligned);
  wire subtract = big1[WIDTH-1] != little1[WIDTH-1];
  reg [M:0] big2;
  reg [M+3:0] little2;
  reg [12:0] exponent2;
  reg sign2, subtract2, infinite2, nan2;
  always @(posedge clk) if (ce) begin
    big2 <= big_m;
    little2 <= aligned;
    exponent2 <= big_e;
    // x - x is +0.
    sign2 <= big1[WIDTH-1] && !(subtract && big1[WIDTH-2:0] == little1[WIDTH-2:0]);
    subtract2 <= subtract;
    infinite2 <= big_inf;
    nan2 <= big_nan || little_nan || (little_inf && subtract);
  end

  reg [M+4:0] sum3;
  reg [12:0] exponent3;
  reg sign3, infinite3, nan3;
  always @(posedge clk) if (ce) begin
    sum3 <= {1'b0, big2, 3'b0} + ({1'b0, little2} ^ {(M+5){subtract2}}) + {{(M+4){1'b0}}, subtract2};
    exponent3 <= exponent2 + 13'd1;
    {sign3, infinite3, nan3} <= {sign2, infinite2, nan2};
  end

  sl_fround #(WIDTH, M + 5) round (clk, ce, sign3, infinite3, nan3, exponent3, sum3, y);
endmodule
