// a / b by restoring division, two bits a cycle. Latency 17, or 32 for 64 bits.
module sl_fdiv #(parameter WIDTH = 32) (
  input clk, ce,
  input [WIDTH-1:0] a, b,
  output [WIDTH-1:0] y
);
  localparam E = WIDTH == 64 ? 11 : 8, M = WIDTH - 1 - E;
  localparam [12:0] BIAS = (13'd1 << (E - 1)) - 13'd1;
  localparam STAGES = (M + 4) / 2, Q = 2 * STAGES;

  wire [12:0] a_e, b_e;
  wire [M:0] a_m, b_m;
  wire a_inf, b_inf, a_nan, b_nan;
  sl_funpack #(E, M) unpack_a (a[WIDTH-2:0], a_e, a_m, a_inf, a_nan);
  sl_funpack #(E, M) unpack_b (b[WIDTH-2:0], b_e, b_m, b_inf, b_nan);
  wire [M:0] dividend, divisor;
  wire [12:0] a_zeros, b_zeros;
  sl_normalize #(M + 1) normalize_a (a_m, dividend, a_zeros);
  sl_normalize #(M + 1) normalize_b (b_m, divisor, b_zeros);

  (* mem2reg *) reg [M+1:0] rest [0:STAGES];
  (* mem2reg *) reg [M:0] by [0:STAGES-1];
  (* mem2reg *) reg [Q-1:0] quotient [0:STAGES];
  always @(posedge clk) if (ce) begin
    rest[0] <= b_inf ? 0 : {1'b0, dividend};
    by[0] <= divisor;
    quotient[0] <= 0;
  end

  genvar i;
  generate
    for (i = 0; i < STAGES; i = i + 1) begin : stage
      wire [M+1:0] first = rest[i] - {1'b0, by[i]};
      wire [M+1:0] middle = {first[M+1] ? rest[i][M:0] : first[M:0], 1'b0};
      wire [M+1:0] second = middle - {1'b0, by[i]};
      always @(posedge clk) if (ce) begin
        rest[i+1] <= {second[M+1] ? middle[M:0] : second[M:0], 1'b0};
        quotient[i+1] <= {quotient[i][Q-3:0], !first[M+1], !second[M+1]};
      end
      if (i > 0) begin : pass
        always @(posedge clk) if (ce) by[i] <= by[i-1];
      end
    end
  endgenerate

  wire sign, infinite, nan;
  wire [12:0] exponent;
  sl_pipe #(16, STAGES + 1) beside (clk, ce,
    {a[WIDTH-1] != b[WIDTH-1], a_inf || b_m == 0,
     a_nan || b_nan || (a_inf && b_inf) || (a_m == 0 && b_m == 0),
     (a_e - a_zeros) - (b_e - b_zeros) + BIAS},
    {sign, infinite, nan, exponent});
  sl_fround #(WIDTH, Q + 1) round (clk, ce, sign, infinite, nan, exponent,
                                   {quotient[STAGES], rest[STAGES] != 0}, y);
endmodule
