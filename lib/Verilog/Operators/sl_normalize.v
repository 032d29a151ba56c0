// Shifts a left until its top bit is set, and says how far. Combinational.
module sl_normalize #(parameter BITS = 24) (
  input [BITS-1:0] a,
  output reg [BITS-1:0] y,
  output reg [12:0] distance
);
  integer k;
  always @* begin
    y = a;
    distance = 0;
    for (k = $clog2(BITS) - 1; k >= 0; k = k - 1)
      if (y >> (BITS - (1 << k)) == 0) begin
        y = y << (1 << k);
        distance[k] = 1;
      end
  end
endmodule
