// AXI4-Stream around a pipeline of LATENCY cycles, at least 1, that moves only
// while ce is set. After a packet's last beat the pipeline drains, and then
// takes the next packet. The moves of a packet are at least INTERVAL clocks apart.
//
// head counts the moves since the packet began, and stops at all ones; tail is
// 0 up to the last beat and then counts too. Two output registers keep m_ready
// out of every combinational path.
module sl_control #(parameter WIDTH = 32, parameter COUNT = 8,
                    parameter [COUNT-1:0] LATENCY = 1, parameter INTERVAL = 1) (
  input clk, reset,
  input s_valid, s_last,
  output s_ready,
  output reg [WIDTH-1:0] m_data,
  output m_valid,
  output reg m_last,
  input m_ready,
  output ce,
  output reg [COUNT-1:0] head, tail,
  input [WIDTH-1:0] result
);
  localparam R = $clog2(INTERVAL + 1);
  localparam [31:0] REST = INTERVAL - 1;
  reg [R-1:0] rest;
  reg [WIDTH-1:0] spare_data;
  reg offering, spare_valid, spare_last;
  // tail != 0, but ce has too far to go to wait for that.
  reg draining;
  wire resting = INTERVAL > 1 && rest != 0;
  wire done = tail == LATENCY;
  wire push = ce && head >= LATENCY;
  assign s_ready = !reset && !spare_valid && !resting && !draining;
  // AXI4-Stream wants this low throughout a reset, also before its first edge.
  assign m_valid = !reset && offering;
  assign ce = !spare_valid && !resting && (draining || s_valid);

  always @(posedge clk)
    if (reset || (ce && done)) rest <= 0;
    else if (ce) rest <= REST[R-1:0];
    else if (resting) rest <= rest - 1'b1;

  always @(posedge clk)
    if (reset || (ce && done)) begin
      head <= 0;
      {draining, tail} <= 0;
    end else if (ce) begin
      if (!(&head)) head <= head + 1'b1;
      if (draining || s_last) {draining, tail} <= {1'b1, tail + 1'b1};
    end

  always @(posedge clk) begin
    if (!offering || m_ready) begin
      {m_data, m_last} <= spare_valid ? {spare_data, spare_last} : {result, done};
      offering <= spare_valid || push;
      spare_valid <= 0;
    end else if (push) begin
      {spare_data, spare_last} <= {result, done};
      spare_valid <= 1;
    end
    if (reset) {offering, spare_valid} <= 0;
  end
endmodule
