// Walks through a grid in the order of the stream, LANES cells a tick: strip by
// strip, with rows padded to PITCH cells and planes to ROWS rows. With several
// lanes a row has one more tick than beats, as it may lie across one more vector
// of memory.
//
// A point has x in its lowest BITS bits, then y and z. A box has {low, high} for
// each. step and the points are of the last cycle's tick.
module sl_walker #(parameter RANK = 2, parameter BITS = 24, parameter LANES = 1,
                   parameter PITCH = 16, parameter X_BEFORE = 0, parameter X_AFTER = 0,
                   parameter ROWS = 16, parameter Y_BEFORE = 0, parameter Y_AFTER = 0) (
  input clk, reset, start,
  input [RANK*BITS-1:0] size,
  input go,
  output reg busy, walking,  // A tick happens if walking and go
  output wants_beat,         // It would not be a row's further tick
  // From bit 0: valid; ends a row; ends a plane; ends the walk; the next band of
  // strips starts after this row. Then, between ticks: rewind to the strip's
  // corner; go on to the next band; start.
  output reg [7:0] step,
  output reg [RANK*BITS-1:0] at, place,  // In the grid, and in the strip
  output [2*RANK*BITS-1:0] sent, owned
);
  localparam [31:0] BAND_END = ROWS - Y_BEFORE - Y_AFTER - 1;
  wire [RANK*BITS-1:0] now_at, now_place;
  wire [2:0] ends, last_strip;
  reg [2:0] settling;
  reg strip_done;
  wire tick = walking && go;
  wire [3:0] moves = {4{tick}} & {&ends, &ends[1:0], ends[0], 1'b1};
  wire [2:0] carries = {3{strip_done}} & {&last_strip[1:0], last_strip[0], 1'b1};
  wire ends_band;
  wire unused = &{moves, carries};
  assign wants_beat = LANES == 1 || !ends[0];

  genvar d;
  generate
    for (d = 0; d < RANK; d = d + 1) begin : used
      sl_dimension #(BITS, d == 0 ? LANES : 1, d == RANK - 1 ? 0 : d == 0 ? PITCH : ROWS,
                     d == 0 ? X_BEFORE : Y_BEFORE, d == 0 ? X_AFTER : Y_AFTER) dimension (
        clk, size[d*BITS +: BITS], start || (carries[d] && last_strip[d]), carries[d],
        !walking, moves[d], now_at[d*BITS +: BITS], now_place[d*BITS +: BITS],
        sent[2*d*BITS +: BITS], owned[(2*d+1)*BITS +: BITS], owned[2*d*BITS +: BITS],
        ends[d], last_strip[d]);
      assign sent[(2*d+1)*BITS +: BITS] = 0;
    end
    for (d = RANK; d < 3; d = d + 1) begin : absent
      assign {ends[d], last_strip[d]} = 2'b11;
    end
    if (RANK == 3) begin : bands
      reg first_plane;
      always @(posedge clk) first_plane <= !walking || (first_plane && !moves[2]);
      assign ends_band = first_plane && now_place[BITS +: BITS] == BAND_END[BITS-1:0];
    end else begin : one_band
      assign ends_band = 0;
    end
  endgenerate

  always @(posedge clk) begin
    {at, place} <= {now_at, now_place};
    step <= {start, carries[1], !walking, ends_band, &{ends, last_strip}, &ends[1:0], ends[0], tick};
    strip_done <= moves[3];
    settling <= busy && !walking ? settling + 1'b1 : 3'd0;
    walking <= &settling || (walking && !moves[3]);
    busy <= start || (busy && !carries[2]);
    if (reset) {step[0], strip_done, settling, walking, busy} <= 0;
  end
endmodule
