// (at + OFFSET + phase) mod period, where that sum is below three periods. With
// a period and a phase of 0, it is at + OFFSET. Latency 2.
module sl_wrap #(parameter BITS = 24, parameter [31:0] OFFSET = 0) (
  input clk,
  input [BITS-1:0] at, phase, period,
  output reg [BITS-1:0] y
);
  reg [BITS-1:0] to_first, first;
  reg [BITS:0] to_second, to_third, second, third;
  always @(posedge clk) begin
    // These three have settled before a walk begins.
    to_first <= phase + OFFSET[BITS-1:0];
    to_second <= {1'b0, to_first} - {1'b0, period};
    to_third <= to_second - {1'b0, period};

    first <= at + to_first;
    second <= {1'b0, at} + to_second;
    third <= {1'b0, at} + to_third;
    y <= second[BITS] ? first : third[BITS] ? second[BITS-1:0] : third[BITS-1:0];
  end
endmodule
