// Rounds to a whole number. MODE 0 to 4: floor, ceil, trunc, round, rint.
// Latency 1.
module sl_fintegral #(parameter WIDTH = 32, parameter MODE = 0) (
  input clk, ce,
  input [WIDTH-1:0] a,
  output reg [WIDTH-1:0] y
);
  localparam E = WIDTH == 64 ? 11 : 8, M = WIDTH - 1 - E;
  localparam [E-1:0] BIAS = {1'b0, {(E-1){1'b1}}};
  localparam [WIDTH-2:0] ONE = {BIAS, {M{1'b0}}}, HALF = {BIAS - 1'b1, {M{1'b0}}};

  wire sign = a[WIDTH-1];
  wire [WIDTH-2:0] size = a[WIDTH-2:0];
  wire away = MODE == 0 ? sign : MODE == 1 && !sign;
  wire to_one = MODE == 3 ? size >= HALF : MODE == 4 ? size > HALF : away && size != 0;

  wire [E-1:0] whole_bits = size[WIDTH-2:M] - BIAS;
  wire [WIDTH-2:0] fraction = {{E{1'b0}}, {M{1'b1}} >> whole_bits};
  wire odd = (size & (fraction + 1'b1)) != 0;
  wire [WIDTH-2:0] below_half = fraction >> 1, half = fraction ^ below_half;
  wire [WIDTH-2:0] push = MODE == 3 || (MODE == 4 && odd) ? half
                        : MODE == 4 ? below_half : away ? fraction : 0;
  always @(posedge clk) if (ce)
    y <= {sign, size >= ONE ? (size + push) & ~fraction : to_one ? ONE : {(WIDTH-1){1'b0}}};
endmodule
