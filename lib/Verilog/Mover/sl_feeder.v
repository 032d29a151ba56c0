// Holds the ticks of a walk until the readers have their words, and then sends
// their beats as one packet. So DEPTH ticks hide the memory's latency.
//
// With several lanes, a beat is whole only at the tick after its own.
module sl_feeder #(parameter LANES = 1, parameter MARKS = 1, parameter NOTES = 1,
                   parameter WIDTH = 32, parameter DEPTH = 512) (
  input clk, reset,
  input [7:0] step,         // From sl_walker
  input [MARKS-1:0] marks,  // Two cycles later: attribute bits and coordinates
  input [NOTES-1:0] notes,  // Four cycles later, from the readers
  output full,
  output [NOTES-1:0] due,
  input waits,
  output take,
  output reg [MARKS-1:0] beat_marks,  // A cycle after take
  input [WIDTH-1:0] beat,             // Three cycles after it
  output [WIDTH-1:0] m_data,
  output m_valid, m_last,
  input m_ready
);
  reg [4:1] valids, lasts, emits;
  reg [MARKS-1:0] marks3, before3, marks4;
  reg starts_row;
  always @(posedge clk) begin
    if (step[0]) starts_row <= step[1];
    valids <= {valids[3:1], step[0]};
    lasts <= {lasts[3:1], step[3]};
    emits <= {emits[3:1], LANES == 1 || !starts_row};
    if (valids[2]) {marks3, before3} <= {marks, marks3};
    marks4 <= LANES > 1 ? before3 : marks3;
    if (reset) {starts_row, valids} <= 5'b10000;
  end

  wire [MARKS-1:0] due_marks;
  wire is_due, due_last, due_emits, crowded;
  sl_fifo #(2 + MARKS + NOTES, DEPTH, 16) ticks (clk, reset, valids[4],
    {lasts[4], emits[4], marks4, notes}, full, take, is_due, {due_last, due_emits, due_marks, due});
  assign take = is_due && !waits && !crowded;

  reg [3:1] pushes, closes;
  always @(posedge clk) begin
    beat_marks <= due_marks;
    pushes <= reset ? 3'b0 : {pushes[2:1], take && due_emits};
    closes <= {closes[2:1], due_last};
  end
  sl_fifo #(1 + WIDTH, 16, 8) beats (clk, reset, pushes[3], {closes[3], beat}, crowded,
    m_ready, m_valid, {m_last, m_data});
  wire unused = &step;
endmodule
