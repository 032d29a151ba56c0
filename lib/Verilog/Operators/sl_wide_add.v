// a + b + carry, the low half and then the high one. Latency 2.
module sl_wide_add #(parameter BITS = 128) (
  input clk, ce,
  input [BITS-1:0] a, b,
  input carry,
  output reg [BITS-1:0] y
);
  localparam LOW = BITS / 2, HIGH = BITS - LOW;
  reg [LOW:0] low1;
  reg [HIGH-1:0] a1, b1;
  always @(posedge clk) if (ce) begin
    low1 <= {1'b0, a[LOW-1:0]} + {1'b0, b[LOW-1:0]} + {{LOW{1'b0}}, carry};
    {a1, b1} <= {a[BITS-1:LOW], b[BITS-1:LOW]};
    y <= {a1 + b1 + {{(HIGH-1){1'b0}}, low1[LOW]}, low1[LOW-1:0]};
  end
endmodule
