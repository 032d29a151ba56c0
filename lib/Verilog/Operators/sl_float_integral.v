// Rounds to a whole number. MODE 0 to 4: floor, ceil, trunc, round, rint.
// Latency 3.
module sl_float_integral #(parameter WIDTH = 32, parameter MODE = 0) (
  input clk, ce,
  input [WIDTH-1:0] a,
  output reg [WIDTH-1:0] y
);
  localparam E = WIDTH == 64 ? 11 : 8, M = WIDTH - 1 - E;
  localparam [E-1:0] BIAS = {1'b0, {(E-1){1'b1}}};
  localparam [WIDTH-2:0] ONE = {BIAS, {M{1'b0}}}, HALF = {BIAS - 1'b1, {M{1'b0}}};

  wire [E-1:0] whole_bits = a[WIDTH-2:M] - BIAS;
  reg [WIDTH-2:0] size1, fraction1, size2, fraction2, push2;
  reg sign1, sign2, small2, to_one2;
  wire away = MODE == 0 ? sign1 : MODE == 1 && !sign1;
  wire odd = (size1 & ({fraction1[WIDTH-3:0], 1'b1} ^ fraction1)) != 0;
  wire [WIDTH-2:0] below_half = fraction1 >> 1, half = fraction1 ^ below_half;
  always @(posedge clk) if (ce) begin
    {sign1, size1} <= a;
    fraction1 <= {{E{1'b0}}, {M{1'b1}} >> whole_bits};

    {sign2, size2, fraction2} <= {sign1, size1, fraction1};
    small2 <= size1[WIDTH-2:M] < BIAS;
    to_one2 <= MODE == 3 ? size1 >= HALF : MODE == 4 ? size1 > HALF : away && size1 != 0;
    push2 <= MODE == 3 || (MODE == 4 && odd) ? half : MODE == 4 ? below_half : away ? fraction1 : 0;

    y <= {sign2, !small2 ? (size2 + push2) & ~fraction2 : to_one2 ? ONE : {(WIDTH-1){1'b0}}};
  end
endmodule
