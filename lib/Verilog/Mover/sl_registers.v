// The AXI4-Lite slave, and the registers that every core has. It passes on the
// writes to all others, unless a trip is under way. Strobes are ignored.
module sl_registers #(parameter BITS = 12, parameter [63:0] ID = 0) (
  input clk, reset,
  output reg write,
  output reg [BITS-1:0] write_at, read_at,  // In bytes
  output reg [31:0] data,
  input [31:0] result,  // A cycle after read_at
  input misfit, working, read_fails, write_fails,
  output reg start, failed, irq,

  input [BITS-1:0] awaddr,
  input awvalid,
  output awready,
  input [31:0] wdata,
  input wvalid,
  output wready, bvalid,
  input bready,
  input [BITS-1:0] araddr,
  input arvalid,
  output reg arready,
  output reg [31:0] rdata,
  output rvalid,
  input rready
);
  localparam ID_LOW = 0, ID_HIGH = 4, CONTROL = 8, STATUS = 12, INTERRUPT = 16, CYCLES_LOW = 24,
             CYCLES_HIGH = 28;
  reg accepts, written, answers_write, answers_read;
  reg [1:0] reading;
  reg busy, done, bad_size, read_error, write_error, write_ignored, may_interrupt;
  reg starts, clears, enables, is_own;
  reg [47:0] cycles;
  // A tick has reached the write channel within this many cycles.
  reg [4:0] quiet;
  assign {awready, wready} = {2{accepts}};
  assign {bvalid, rvalid} = {2{!reset}} & {answers_write, answers_read};

  always @(posedge clk) begin
    accepts <= awvalid && wvalid && !accepts && !written && !answers_write;
    {written, write, write_at, data} <= {accepts, accepts && !busy, awaddr[BITS-1:2], 2'b0, wdata};
    starts <= accepts && awaddr[BITS-1:2] == CONTROL / 4 && wdata[0];
    clears <= accepts && awaddr[BITS-1:2] == STATUS / 4;
    enables <= accepts && awaddr[BITS-1:2] == INTERRUPT / 4;
    is_own <= awaddr[BITS-1:2] == STATUS / 4 || awaddr[BITS-1:2] == INTERRUPT / 4;
    answers_write <= written || (answers_write && !bready);

    arready <= arvalid && !arready && reading == 0 && !answers_read;
    if (arready) read_at <= {araddr[BITS-1:2], 2'b0};
    reading <= {reading[0], arready};
    answers_read <= reading[1] || (answers_read && !rready);
    if (reading[1])
      case (read_at)
        ID_LOW: rdata <= ID[31:0];
        ID_HIGH: rdata <= ID[63:32];
        STATUS: rdata <= {26'b0, write_ignored, write_error, read_error, bad_size, done, busy};
        INTERRUPT: rdata <= {31'b0, may_interrupt};
        CYCLES_LOW: rdata <= cycles[31:0];
        CYCLES_HIGH: rdata <= {16'b0, cycles[47:32]};
        default: rdata <= result;
      endcase
    if (reset) {accepts, written, write, starts, clears, enables, answers_write, arready, reading,
                answers_read} <= 0;
  end

  always @(posedge clk) begin
    start <= write && starts && !misfit;
    quiet <= working || !busy || quiet[4] ? 5'd0 : quiet + 1'b1;
    cycles <= start ? 48'd0 : cycles + {47'b0, busy};
    if (enables) may_interrupt <= data[0];
    if (read_fails) {read_error, failed} <= 2'b11;
    if (write_fails) {write_error, failed} <= 2'b11;
    if (written && !write && !is_own) write_ignored <= 1;
    if (quiet[4]) {busy, done} <= 2'b01;
    if (write && (starts || clears)) begin
      {read_error, write_error, write_ignored, failed} <= 0;
      {busy, done, bad_size} <= {starts && !misfit, {2{starts && misfit}}};
    end
    irq <= done && may_interrupt;
    if (reset) {start, quiet, cycles, may_interrupt, read_error, write_error, write_ignored, failed,
                busy, done, bad_size, irq} <= 0;
  end
  wire unused = &{awaddr, araddr};
endmodule
