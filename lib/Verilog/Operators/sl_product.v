// The low BITS of a * b, which are unsigned. Each pair of pieces is one DSP
// between registers. Latency 3, or 4 if b has more than 34 bits.
module sl_product #(parameter A = 24, parameter B = 24, parameter BITS = A + B) (
  input clk, ce,
  input [A-1:0] a,
  input [B-1:0] b,
  output [BITS-1:0] y
);
  localparam A_PIECE = 18, B_PIECE = 18;
  localparam W = 5 * A_PIECE, ALL = W + 3 * B_PIECE, ROWS = B > 34 ? 4 : 2;

  wire [4*A_PIECE+A-1:0] a_pieces = {{(4*A_PIECE){1'b0}}, a};
  wire [4*B_PIECE+B-1:0] b_pieces = {{(4*B_PIECE){1'b0}}, b};
  wire [ALL-1:0] whole;
  wire unused = &{a_pieces, b_pieces, whole};
  assign y = whole[BITS-1:0];

  genvar i, j;
  generate
    for (j = 0; j < ROWS; j = j + 1) begin : row
      for (i = 0; i < 4; i = i + 1) begin : part
        wire [2*A_PIECE-1:0] value;
        if (i * A_PIECE < A && j * B_PIECE < B && i * A_PIECE + j * B_PIECE < BITS) begin : used
          localparam X = A - i * A_PIECE < A_PIECE ? A - i * A_PIECE : A_PIECE;
          localparam Y = B - j * B_PIECE < B_PIECE ? B - j * B_PIECE : B_PIECE;
          reg [2*A_PIECE-1:0] held;
          always @(posedge clk) if (ce) held <= a_pieces[i*A_PIECE +: X] * b_pieces[j*B_PIECE +: Y];
          assign value = held & {(2*A_PIECE){1'b1}} >> (2 * A_PIECE - X - Y);
        end else begin : idle
          assign value = 0;
        end
      end
      // Every other part follows on from the last, so one adder sums a row.
      reg [W-1:0] sum;
      always @(posedge clk) if (ce)
        sum <= {{A_PIECE{1'b0}}, part[2].value, part[0].value} + {part[3].value, part[1].value, {A_PIECE{1'b0}}};
    end

    for (j = 0; j < ROWS; j = j + 2) begin : pair
      localparam [W+B_PIECE-1:0] ONES = {(W+B_PIECE){1'b1}};
      wire [W+B_PIECE-1:0] low = {{B_PIECE{1'b0}}, row[j].sum} & ~(ONES << A + B_PIECE);
      reg [W+B_PIECE-1:0] sum;
      always @(posedge clk) if (ce)
        sum <= low + {row[j+1].sum, {B_PIECE{1'b0}}} & ~(ONES << A + 2 * B_PIECE);
    end

    if (ROWS == 2) begin : two
      assign whole = {{(2*B_PIECE){1'b0}}, pair[0].sum};
    end else begin : four
      reg [ALL-1:0] sum;
      always @(posedge clk) if (ce)
        sum <= {{{(2*B_PIECE){1'b0}}, pair[0].sum[W+B_PIECE-1:2*B_PIECE]} + pair[2].sum, pair[0].sum[2*B_PIECE-1:0]};
      assign whole = sum;
    end
  endgenerate
endmodule
