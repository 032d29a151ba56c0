// A delay of CYCLES, at least 3, in RAM. The read address runs one ahead of the
// write address, so the two never collide. A block is slow to read, and so has
// a register after it.
module sl_buffer #(parameter WIDTH = 32, parameter CYCLES = 64, parameter BLOCK = 1) (
  input clk, ce, reset,
  input [WIDTH-1:0] a,
  output reg [WIDTH-1:0] y
);
  localparam WORDS = BLOCK != 0 ? CYCLES - 1 : CYCLES, A = $clog2(WORDS);
  localparam [31:0] LAST = WORDS - 1;
  reg [A-1:0] write_at, read_at;
  always @(posedge clk)
    if (reset) begin
      write_at <= LAST[A-1:0];
      read_at <= 0;
    end else if (ce) begin
      write_at <= read_at;
      read_at <= read_at == LAST[A-1:0] ? 0 : read_at + 1'b1;
    end

  generate
    if (BLOCK != 0) begin : block
      (* ram_style = "block", no_rw_check *) reg [WIDTH-1:0] words [0:WORDS-1];
      reg [WIDTH-1:0] read;
      always @(posedge clk) if (ce) begin
        words[write_at] <= a;
        read <= words[read_at];
        y <= read;
      end
    end else begin : distributed
      (* ram_style = "distributed", no_rw_check *) reg [WIDTH-1:0] words [0:WORDS-1];
      always @(posedge clk) if (ce) begin
        words[write_at] <= a;
        y <= words[read_at];
      end
    end
  endgenerate
endmodule
