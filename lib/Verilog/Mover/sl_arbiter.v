// Offers the requests of COUNT queues, the lowest queue's first. None starves,
// as all follow one walk, which stops when any is full.
module sl_arbiter #(parameter COUNT = 2, parameter WIDTH = 36, parameter ID = 1) (
  input clk, reset, hold,
  input [COUNT-1:0] valids,
  input [COUNT*WIDTH-1:0] requests,
  output reg [COUNT-1:0] taken,  // In the offer's first cycle
  output reg valid,
  output reg [WIDTH-1:0] request,
  output reg [ID-1:0] id,
  input ready
);
  integer i;
  always @(posedge clk) begin
    taken <= 0;
    if (!valid) begin
      for (i = COUNT - 1; i >= 0; i = i - 1)
        if (valids[i]) begin
          {id, request} <= {i[ID-1:0], requests[i*WIDTH +: WIDTH]};
          taken <= 0;
          taken[i] <= !hold;
        end
    end
    valid <= valid ? !ready : |valids && !hold;
    if (reset) {valid, taken} <= 0;
  end
endmodule
