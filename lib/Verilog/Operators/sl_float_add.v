// a + b. Latency 12, or 13 for 64 bits.
module sl_float_add #(parameter WIDTH = 32) (
  input clk, ce,
  input [WIDTH-1:0] a, b,
  output [WIDTH-1:0] y
);
  localparam E = WIDTH == 64 ? 11 : 8, M = WIDTH - 1 - E;

  wire [12:0] a_e, b_e;
  wire [M:0] a_m, b_m;
  wire a_inf, b_inf, a_nan, b_nan;
  sl_funpack #(E, M) unpack_a (a[WIDTH-2:0], a_e, a_m, a_inf, a_nan);
  sl_funpack #(E, M) unpack_b (b[WIDTH-2:0], b_e, b_m, b_inf, b_nan);
  reg [12:0] a_e1, b_e1;
  reg [M:0] a1, b1;
  reg swap1, same1, a_sign1, b_sign1, a_inf1, b_inf1, nan1;
  always @(posedge clk) if (ce) begin
    swap1 <= a[WIDTH-2:0] < b[WIDTH-2:0];
    same1 <= a[WIDTH-2:0] == b[WIDTH-2:0];
    {a_sign1, a_e1, a1, a_inf1} <= {a[WIDTH-1], a_e, a_m, a_inf};
    {b_sign1, b_e1, b1, b_inf1} <= {b[WIDTH-1], b_e, b_m, b_inf};
    nan1 <= a_nan || b_nan;
  end

  wire subtract1 = a_sign1 != b_sign1;
  wire [12:0] big_e = swap1 ? b_e1 : a_e1, little_e = swap1 ? a_e1 : b_e1;
  reg [M:0] little2;
  reg [E-1:0] distance2;
  wire unused = &little_e[12:E];
  always @(posedge clk) if (ce) begin
    little2 <= swap1 ? a1 : b1;
    distance2 <= big_e[E-1:0] - little_e[E-1:0];
  end

  wire [M+3:0] little4;
  wire [M:0] big4;
  wire [12:0] exponent4;
  wire sign4, subtract4, infinite4, nan4;
  sl_shift_right #(M + 4) align (clk, ce, {little2, 3'b0}, {{(13-E){1'b0}}, distance2}, little4);
  // x - x is +0.
  sl_pipe #(M + 18, 3) beside (clk, ce,
    {swap1 ? b1 : a1, big_e, (swap1 ? b_sign1 : a_sign1) && !(subtract1 && same1), subtract1,
     a_inf1 || b_inf1, nan1 || (a_inf1 && b_inf1 && subtract1)},
    {big4, exponent4, sign4, subtract4, infinite4, nan4});

  reg [M+4:0] sum5;
  reg [12:0] exponent5;
  reg sign5, infinite5, nan5;
  always @(posedge clk) if (ce) begin
    sum5 <= {1'b0, big4, 3'b0} + ({1'b0, little4} ^ {(M+5){subtract4}}) + {{(M+4){1'b0}}, subtract4};
    exponent5 <= exponent4 + 13'd1;
    {sign5, infinite5, nan5} <= {sign4, infinite4, nan4};
  end

  sl_float_round #(WIDTH, M + 5) round (clk, ce, sign5, infinite5, nan5, exponent5, sum5, y);
endmodule
