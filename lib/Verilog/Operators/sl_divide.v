// The quotient or remainder of integers, as in C, a bit a cycle. A division by
// zero gives a quotient of all ones in size, and a as the remainder.
// Latency WIDTH + 2.
module sl_divide #(parameter WIDTH = 32, parameter SIGNED = 1, parameter REMAINDER = 0) (
  input clk, ce,
  input [WIDTH-1:0] a, b,
  output reg [WIDTH-1:0] y
);
  wire a_negative = SIGNED != 0 && a[WIDTH-1], b_negative = SIGNED != 0 && b[WIDTH-1];

  // The dividend leaves digits at the top while the quotient enters below.
  (* mem2reg *) reg [WIDTH-1:0] digits [0:WIDTH];
  (* mem2reg *) reg [WIDTH-1:0] rest [0:WIDTH];
  (* mem2reg *) reg [WIDTH-1:0] by [0:WIDTH];
  always @(posedge clk) if (ce) begin
    digits[0] <= a_negative ? -a : a;
    by[0] <= b_negative ? -b : b;
    rest[0] <= 0;
  end

  genvar i;
  generate
    for (i = 0; i < WIDTH; i = i + 1) begin : stage
      // The rest has at most i bits, so the shift loses none.
      wire [WIDTH-1:0] have = rest[i] << 1 | digits[i] >> (WIDTH - 1);
      wire fits = have >= by[i];
      always @(posedge clk) if (ce) begin
        rest[i+1] <= fits ? have - by[i] : have;
        digits[i+1] <= digits[i] << 1 | (fits ? 1 : 0);
        by[i+1] <= by[i];
      end
    end
  endgenerate

  wire negative;
  sl_pipe #(1, WIDTH + 1) beside (clk, ce, REMAINDER != 0 ? a_negative : a_negative != b_negative, negative);
  wire [WIDTH-1:0] size = REMAINDER != 0 ? rest[WIDTH] : digits[WIDTH];
  always @(posedge clk) if (ce) y <= negative ? -size : size;
endmodule
