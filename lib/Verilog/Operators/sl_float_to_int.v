// To an integer: towards zero, modulo 2^WIDTH. NaN, and 2^64 or more in size,
// give 0. Latency 3.
module sl_float_to_int #(parameter FROM = 32, parameter WIDTH = 32) (
  input clk, ce,
  input [FROM-1:0] a,
  output reg [WIDTH-1:0] y
);
  localparam E = FROM == 64 ? 11 : 8, M = FROM - 1 - E;
  localparam [12:0] TOP = FROM == 64 ? 1023 + 63 : 127 + 63;

  reg [12:0] distance1;
  reg [M-1:0] fraction1;
  reg [WIDTH-1:0] size2;
  reg sign1, sign2;
  wire [63:0] whole = {1'b1, fraction1, {(63-M){1'b0}}} >> distance1[5:0];
  wire unused = &whole;
  always @(posedge clk) if (ce) begin
    distance1 <= TOP - {{(13-E){1'b0}}, a[FROM-2:M]};
    {sign1, fraction1} <= {a[FROM-1], a[M-1:0]};
    size2 <= distance1[12:6] == 0 ? whole[WIDTH-1:0] : 0;
    sign2 <= sign1;
    y <= sign2 ? -size2 : size2;
  end
endmodule
