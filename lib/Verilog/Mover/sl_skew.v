// The cell in one lane of a stream whose rows are interleaved. Each tick moves it
// on by (DZ, DY, DX). Where that would leave the row's PITCH cells, it moves by
// (END_DZ, END_DY, DX - PITCH). y carries into z at ROWS. Before the grid's first
// row z is negative, and so in no box.
module sl_skew #(parameter BITS = 31, parameter PITCH = 5, parameter ROWS = 1,
                 parameter Z = 0, parameter Y = 0, parameter X = 0,
                 parameter DZ = 0, parameter DY = 0, parameter DX = 1,
                 parameter END_DZ = 1, parameter END_DY = 0) (
  input clk, start, tick,
  output reg [BITS-1:0] z,
  output [BITS-1:0] y, x
);
  localparam A = $clog2(PITCH) + 1, B = $clog2(ROWS) + 1;
  localparam [31:0] END_DX = DX - PITCH, LATE = PITCH - DX;
  localparam [31:0] CARRY = ROWS - DY, END_CARRY = ROWS - END_DY;
  reg [A-1:0] column, to_end;  // to_end is column - LATE
  reg [B-1:0] row;
  wire ends = !to_end[A-1];
  wire carries = row >= (ends ? END_CARRY[B-1:0] : CARRY[B-1:0]);
  wire [A-1:0] dx = ends ? END_DX[A-1:0] : DX[A-1:0];
  assign {y, x} = {{BITS-B{1'b0}}, row, {BITS-A{1'b0}}, column};

  always @(posedge clk)
    if (start) begin
      {z, row, column} <= {Z[BITS-1:0], Y[B-1:0], X[A-1:0]};
      to_end <= X[A-1:0] - LATE[A-1:0];
    end else if (tick) begin
      column <= column + dx;
      to_end <= to_end + dx;
      row <= carries ? row - (ends ? END_CARRY[B-1:0] : CARRY[B-1:0])
                     : row + (ends ? END_DY[B-1:0] : DY[B-1:0]);
      z <= z + (ends ? END_DZ[BITS-1:0] : DZ[BITS-1:0]) + {{BITS-1{1'b0}}, carries};
    end
endmodule
