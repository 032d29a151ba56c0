// A delay of CYCLES, at least 1, in registers.
module sl_pipe #(parameter WIDTH = 1, parameter CYCLES = 1) (
  input clk, ce,
  input [WIDTH-1:0] a,
  output [WIDTH-1:0] y
);
  reg [WIDTH*CYCLES-1:0] stages;
  assign y = stages[WIDTH*CYCLES-1 -: WIDTH];
  generate
    if (CYCLES == 1) begin : single
      always @(posedge clk) if (ce) stages <= a;
    end else begin : chain
      always @(posedge clk) if (ce) stages <= {stages[WIDTH*(CYCLES-1)-1:0], a};
    end
  endgenerate
endmodule
