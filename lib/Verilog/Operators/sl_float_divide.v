// a / b by restoring division, a bit a cycle. Latency 36, or 66 for 64 bits.
module sl_float_divide #(parameter WIDTH = 32) (
  input clk, ce,
  input [WIDTH-1:0] a, b,
  output [WIDTH-1:0] y
);
  localparam E = WIDTH == 64 ? 11 : 8, M = WIDTH - 1 - E;
  localparam [12:0] BIAS = (13'd1 << (E - 1)) - 13'd1;
  localparam Q = M + 3;

  wire [12:0] a_e, b_e;
  wire [M:0] a_m, b_m;
  wire a_inf, b_inf, a_nan, b_nan;
  sl_float_normal #(E, M) unpack_a (clk, ce, a[WIDTH-2:0], a_e, a_m, a_inf, a_nan);
  sl_float_normal #(E, M) unpack_b (clk, ce, b[WIDTH-2:0], b_e, b_m, b_inf, b_nan);

  (* mem2reg *) reg [M+1:0] rest [0:Q];
  (* mem2reg *) reg [M:0] by [0:Q-1];
  (* mem2reg *) reg [Q-1:0] quotient [0:Q];
  reg [12:0] a_e1, b_e1;
  always @(posedge clk) if (ce) begin
    rest[0] <= b_inf ? 0 : {1'b0, a_m};
    by[0] <= b_m;
    quotient[0] <= 0;
    {a_e1, b_e1} <= {a_e, b_e};
  end

  genvar i;
  generate
    for (i = 0; i < Q; i = i + 1) begin : stage
      wire [M+1:0] less = rest[i] - {1'b0, by[i]};
      always @(posedge clk) if (ce) begin
        rest[i+1] <= {less[M+1] ? rest[i][M:0] : less[M:0], 1'b0};
        quotient[i+1] <= {quotient[i][Q-2:0], !less[M+1]};
      end
      if (i > 0) begin : pass
        always @(posedge clk) if (ce) by[i] <= by[i-1];
      end
    end
  endgenerate

  wire sign, infinite, nan;
  wire [12:0] exponent;
  sl_pipe #(1, Q + $clog2(M + 1)) signs (clk, ce, a[WIDTH-1] != b[WIDTH-1], sign);
  sl_pipe #(2, Q + 1) specials (clk, ce,
    {a_inf || !b_m[M], a_nan || b_nan || (a_inf && b_inf) || (!a_m[M] && !b_m[M])},
    {infinite, nan});
  sl_pipe #(13, Q) exponents (clk, ce, a_e1 - b_e1 + BIAS, exponent);
  sl_float_round #(WIDTH, Q + 1, 1) round (clk, ce, sign, infinite, nan, exponent,
                                           {quotient[Q], rest[Q] != 0}, y);
endmodule
