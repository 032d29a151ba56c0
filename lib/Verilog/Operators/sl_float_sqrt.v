// The square root, a bit a cycle. Latency 36, or 66 for 64 bits.
module sl_float_sqrt #(parameter WIDTH = 32) (
  input clk, ce,
  input [WIDTH-1:0] a,
  output [WIDTH-1:0] y
);
  localparam E = WIDTH == 64 ? 11 : 8, M = WIDTH - 1 - E;
  localparam [12:0] BIAS = (13'd1 << (E - 1)) - 13'd1;
  localparam Q = M + 2;

  wire [12:0] a_e;
  wire [M:0] a_m;
  wire a_sign, a_inf, a_nan;
  sl_float_normal #(E, M) unpack (clk, ce, a[WIDTH-2:0], a_e, a_m, a_inf, a_nan);
  sl_pipe #(1, $clog2(M + 1) - 1) signs (clk, ce, a[WIDTH-1], a_sign);
  reg [12:0] exponent1;
  reg [M:0] a1;
  always @(posedge clk) if (ce) {exponent1, a1} <= {a_e, a_m};
  wire [12:0] twice = exponent1 + BIAS;

  (* mem2reg *) reg [Q-1:0] digits [0:Q-1];
  (* mem2reg *) reg [Q+1:0] rest [0:Q];
  (* mem2reg *) reg [Q-1:0] root [0:Q];
  always @(posedge clk) if (ce) begin
    // An odd exponent gives a factor of two to the mantissa.
    digits[0] <= {a1, 1'b0} >> !twice[0];
    rest[0] <= 0;
    root[0] <= 0;
  end

  genvar i;
  generate
    for (i = 0; i < Q; i = i + 1) begin : stage
      // The root has i bits so far, and the rest one more.
      wire [Q+1:0] have = {rest[i][Q-1:0], digits[i][Q-1:Q-2]};
      wire [Q+1:0] trial = {root[i], 2'b01};
      wire [i+3:0] less = {1'b0, have[i+2:0]} - {1'b0, trial[i+2:0]};
      wire unused = &{have, trial, less};
      always @(posedge clk) if (ce) begin
        rest[i+1] <= {{(Q-i){1'b0}}, less[i+3] ? have[i+1:0] : less[i+1:0]};
        root[i+1] <= {root[i][Q-2:0], !less[i+3]};
      end
      if (i > 0) begin : pass
        always @(posedge clk) if (ce) digits[i] <= digits[i-1] << 2;
      end
    end
  endgenerate

  wire sign, infinite, nan;
  wire [11:0] exponent;
  sl_pipe #(3, Q + 2) specials (clk, ce, {a_sign, a_inf, a_nan || (a_sign && a_m[M])}, {sign, infinite, nan});
  sl_pipe #(12, Q + 1) exponents (clk, ce, twice[12:1], exponent);
  sl_float_round #(WIDTH, Q + 1, 1) round (clk, ce, sign, infinite, nan, {1'b0, exponent},
                                           {root[Q], rest[Q] != 0}, y);
endmodule
