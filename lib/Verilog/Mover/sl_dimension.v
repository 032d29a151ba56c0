// One dimension of a walk through strips. A strip has ROOM cells, or all if ROOM
// is 0, and BEFORE and AFTER of them are wrong inside a cut edge. A move goes on
// by STRIDE cells; if that is more than 1, there is one move past the end.
//
// The outputs are right five cycles after the strip or the size has changed.
module sl_dimension #(parameter BITS = 24, parameter [31:0] STRIDE = 1,
                      parameter [31:0] ROOM = 0, parameter [31:0] BEFORE = 0,
                      parameter [31:0] AFTER = 0) (
  input clk,
  input [BITS-1:0] size,
  input first_strip, next_strip, rewind, move,
  output reg [BITS-1:0] at, place,  // In the grid, and in the strip
  output reg [BITS-1:0] sent_end, owned_start, owned_end,
  output reg ends, last_strip
);
  localparam [31:0] STEP = ROOM - BEFORE - AFTER;
  localparam [31:0] PAST = STRIDE > 1 ? STRIDE : 0;
  localparam [31:0] WHOLE = ~(STRIDE - 1);
  reg [BITS-1:0] from, reach, last_cell, last_but_one;
  reg is_first, single;

  always @(posedge clk) begin
    if (first_strip || ROOM == 0) {is_first, from} <= {1'b1, {BITS{1'b0}}};
    else if (next_strip) {is_first, from} <= {1'b0, from + STEP[BITS-1:0]};
    reach <= from + ROOM[BITS-1:0];
    last_strip <= ROOM == 0 || reach >= size;
    sent_end <= last_strip ? size : reach;
    owned_start <= is_first ? 0 : from + BEFORE[BITS-1:0];
    owned_end <= last_strip ? size : reach - AFTER[BITS-1:0];
    last_cell <= (ROOM == 0 ? size : ROOM[BITS-1:0]) - 1'b1;
    last_but_one <= (last_cell & WHOLE[BITS-1:0]) + (PAST[BITS-1:0] - STRIDE[BITS-1:0]);
    single <= PAST == 0 && last_cell == 0;

    if (rewind || (move && ends)) begin
      at <= from;
      place <= 0;
      ends <= single;
    end else if (move) begin
      at <= at + STRIDE[BITS-1:0];
      place <= place + STRIDE[BITS-1:0];
      ends <= place == last_but_one;
    end
  end
endmodule
