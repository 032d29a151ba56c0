// The square root, two bits a cycle. Latency 17, or 31 for 64 bits.
module sl_fsqrt #(parameter WIDTH = 32) (
  input clk, ce,
  input [WIDTH-1:0] a,
  output [WIDTH-1:0] y
);
  localparam E = WIDTH == 64 ? 11 : 8, M = WIDTH - 1 - E;
  localparam [12:0] BIAS = (13'd1 << (E - 1)) - 13'd1;
  localparam STAGES = (M + 3) / 2, Q = 2 * STAGES;

  wire [12:0] a_e, zeros;
  wire [M:0] a_m, normal;
  wire a_inf, a_nan;
  sl_funpack #(E, M) unpack (a[WIDTH-2:0], a_e, a_m, a_inf, a_nan);
  sl_normalize #(M + 1) normalize (a_m, normal, zeros);
  wire [12:0] twice = a_e - zeros + BIAS;

  (* mem2reg *) reg [Q-1:0] digits [0:STAGES-1];
  (* mem2reg *) reg [Q+1:0] rest [0:STAGES];
  (* mem2reg *) reg [Q-1:0] root [0:STAGES];
  always @(posedge clk) if (ce) begin
    // An odd exponent gives a factor of two to the mantissa.
    digits[0] <= {normal, {(Q-M-1){1'b0}}} >> !twice[0];
    rest[0] <= 0;
    root[0] <= 0;
  end

  genvar i;
  generate
    for (i = 0; i < STAGES; i = i + 1) begin : stage
      wire [Q+1:0] have1 = {rest[i][Q-1:0], digits[i][Q-1:Q-2]};
      wire [Q+2:0] first = {1'b0, have1} - {1'b0, root[i], 2'b01};
      wire [Q-1:0] middle = {root[i][Q-2:0], !first[Q+2]};
      wire [Q+1:0] have2 = {first[Q+2] ? have1[Q-1:0] : first[Q-1:0], digits[i][Q-3:Q-4]};
      wire [Q+2:0] second = {1'b0, have2} - {1'b0, middle, 2'b01};
      wire unused = &first[Q+1:Q];
      always @(posedge clk) if (ce) begin
        rest[i+1] <= second[Q+2] ? have2 : second[Q+1:0];
        root[i+1] <= {middle[Q-2:0], !second[Q+2]};
      end
      if (i > 0) begin : pass
        always @(posedge clk) if (ce) digits[i] <= digits[i-1] << 4;
      end
    end
  endgenerate

  wire sign, infinite, nan;
  wire [11:0] exponent;
  sl_pipe #(15, STAGES + 1) beside (clk, ce,
    {a[WIDTH-1], a_inf, a_nan || (a[WIDTH-1] && a_m != 0), twice[12:1]},
    {sign, infinite, nan, exponent});
  sl_fround #(WIDTH, Q + 1) round (clk, ce, sign, infinite, nan, {1'b0, exponent},
                                   {root[STAGES], rest[STAGES] != 0}, y);
endmodule
