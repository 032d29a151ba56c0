// To an integer: towards zero, modulo 2^WIDTH. NaN, and 2^64 or more in size,
// give 0. Latency 2.
module sl_ftoi #(parameter FROM = 32, parameter WIDTH = 32) (
  input clk, ce,
  input [FROM-1:0] a,
  output reg [WIDTH-1:0] y
);
  localparam E = FROM == 64 ? 11 : 8, M = FROM - 1 - E;
  localparam [12:0] TOP = FROM == 64 ? 1023 + 63 : 127 + 63;

  wire [12:0] distance = TOP - {{(13-E){1'b0}}, a[FROM-2:M]};
  wire [63:0] whole = {1'b1, a[M-1:0], {(63-M){1'b0}}} >> distance[5:0];
  wire unused = &whole;
  reg [WIDTH-1:0] size1;
  reg sign1;
  always @(posedge clk) if (ce) begin
    size1 <= distance[12:6] == 0 ? whole[WIDTH-1:0] : 0;
    sign1 <= a[FROM-1];
    y <= sign1 ? -size1 : size1;
  end
endmodule
