// From an integer. Latency 7 up to 16 bits, 8 up to 32, and else 9.
module sl_int_to_float #(parameter FROM = 32, parameter WIDTH = 32, parameter SIGNED = 1) (
  input clk, ce,
  input [FROM-1:0] a,
  output [WIDTH-1:0] y
);
  localparam E = WIDTH == 64 ? 11 : 8, M = WIDTH - 1 - E;
  localparam BITS = FROM > M + 2 ? FROM + 1 : M + 3;
  localparam [31:0] EXPONENT = (1 << (E - 1)) + FROM - 2;

  wire negative = SIGNED != 0 && a[FROM-1];
  reg [FROM-1:0] size1;
  reg sign1;
  always @(posedge clk) if (ce) begin
    size1 <= negative ? -a : a;
    sign1 <= negative;
  end

  sl_float_round #(WIDTH, BITS, FROM > 16 ? $clog2(FROM) : 4) round (
    clk, ce, sign1, 1'b0, 1'b0, EXPONENT[12:0], {size1, {(BITS-FROM){1'b0}}}, y);
endmodule
