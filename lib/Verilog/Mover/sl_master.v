// The AXI4 master of all readers and writers. A read's ID is its reader, and all
// writes have ID 0. There is always room for a response.
module sl_master #(parameter READERS = 1, parameter WRITERS = 1, parameter ADDRESS = 32,
                   parameter BUS = 4, parameter ID = 1) (
  input clk, reset,
  input [READERS-1:0] read_valids,
  input [READERS*(ADDRESS+4)-1:0] reads,
  output [READERS-1:0] read_taken,
  output reg [READERS-1:0] arrives,
  output reg [8*BUS-1:0] data,
  input [WRITERS-1:0] write_valids,
  input [WRITERS*(ADDRESS+4)-1:0] writes,
  output [WRITERS-1:0] write_taken,
  input [WRITERS-1:0] has_words,
  input [WRITERS*9*BUS-1:0] words,
  output [WRITERS-1:0] pops,
  output reg writing, read_fails, write_fails,

  output [ID-1:0] arid,
  output [ADDRESS-1:0] araddr,
  output [7:0] arlen,
  output arvalid,
  input arready,
  input [ID-1:0] rid,
  input [8*BUS-1:0] rdata,
  input [1:0] rresp,
  input rvalid,
  output [ADDRESS-1:0] awaddr,
  output [7:0] awlen,
  output awvalid,
  input awready,
  output reg [8*BUS-1:0] wdata,
  output reg [BUS-1:0] wstrb,
  output reg wlast,
  output wvalid,
  input wready,
  input [1:0] bresp,
  input bvalid
);
  wire offers_read, offers_write, crowded, writer;
  reg offers_word, answered;
  reg [7:0] unanswered;
  // AXI wants these low throughout a reset, also before its first edge.
  assign {arvalid, awvalid, wvalid} = {3{!reset}} & {offers_read, offers_write, offers_word};
  assign {arlen[7:4], awlen[7:4]} = 0;
  sl_arbiter #(READERS, ADDRESS + 4, ID) read_arbiter (clk, reset, 1'b0, read_valids, reads,
    read_taken, offers_read, {arlen[3:0], araddr}, arid, arready);
  sl_arbiter #(WRITERS, ADDRESS + 4, 1) write_arbiter (clk, reset, crowded || unanswered[7],
    write_valids, writes, write_taken, offers_write, {awlen[3:0], awaddr}, writer, awready);

  // Words go in the order of their requests, and do not wait for awready.
  wire [WRITERS-1:0] next_owner;
  wire [3:0] next_length;
  wire has_next;
  reg [WRITERS-1:0] owner;
  reg [3:0] left;
  reg idle, on_last;
  wire moves = !offers_word || wready;
  wire has_word = |(owner & has_words);
  wire switches = idle || (moves && has_word && on_last);
  assign pops = moves ? owner : 0;
  sl_fifo #(WRITERS + 4, 16, 4) order (clk, reset, |write_taken, {write_taken, awlen[3:0]}, crowded,
    switches, has_next, {next_owner, next_length});

  integer i;
  always @(posedge clk) begin
    if (switches)
      {idle, owner, left, on_last} <= {!has_next, has_next ? next_owner : {WRITERS{1'b0}},
                                       next_length, next_length == 0};
    else if (moves && has_word) {left, on_last} <= {left - 1'b1, left == 1};
    if (moves) begin
      {offers_word, wlast} <= {has_word, on_last};
      {wstrb, wdata} <= words[0 +: 9*BUS];
      for (i = 1; i < WRITERS; i = i + 1) if (owner[i]) {wstrb, wdata} <= words[i*9*BUS +: 9*BUS];
    end

    data <= rdata;
    for (i = 0; i < READERS; i = i + 1) arrives[i] <= rvalid && rid == i[ID-1:0];
    {answered, write_fails, read_fails} <= {bvalid, bvalid && bresp[1], rvalid && rresp[1]};
    if (|write_taken != answered) unanswered <= unanswered + {{7{answered}}, 1'b1};
    writing <= |write_valids || unanswered != 0;
    if (reset) begin
      {owner, offers_word, arrives, answered, write_fails, read_fails, unanswered, writing} <= 0;
      idle <= 1;
    end
  end
  wire unused = &{writer, rresp, bresp};
endmodule
