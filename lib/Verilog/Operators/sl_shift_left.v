// Shifts a left until its top bit is set, but by less than 2^STEPS, and says
// how far. Steps of 16 bits or more take a cycle each, and the others go in
// pairs. So the latency is STEPS - 2 from 4 steps on, 2 for 3, and else 1.
module sl_shift_left #(parameter BITS = 24, parameter STEPS = 5) (
  input clk, ce,
  input [BITS-1:0] a,
  output [BITS-1:0] y,
  output [12:0] distance
);
  genvar k;
  generate
    for (k = 0; k < STEPS; k = k + 1) begin : step
      localparam BY = 1 << k;
      wire [BITS-1:0] have, shifted;
      wire [12:0] so_far, further;
      if (k == STEPS - 1) begin : first
        assign {have, so_far} = {a, 13'd0};
      end else begin : later
        assign {have, so_far} = {step[k+1].shifted, step[k+1].further};
      end
      wire moves = have[BITS-1 -: BY] == 0;
      wire [BITS+12:0] next = {moves ? have << BY : have, so_far | {12'd0, moves} << k};
      if (k == 1 || k == 3) begin : paired
        assign {shifted, further} = next;
      end else begin : clocked
        reg [BITS+12:0] held;
        always @(posedge clk) if (ce) held <= next;
        assign {shifted, further} = held;
      end
    end
  endgenerate
  assign {y, distance} = {step[0].shifted, step[0].further};
endmodule
