// Sets one of {unordered, less, greater, equal}. Combinational.
module sl_fcompare #(parameter WIDTH = 32) (
  input [WIDTH-1:0] a, b,
  output [3:0] y
);
  localparam E = WIDTH == 64 ? 11 : 8, M = WIDTH - 1 - E;
  localparam [WIDTH-2:0] INFINITY = {{E{1'b1}}, {M{1'b0}}};

  wire [WIDTH-2:0] a_size = a[WIDTH-2:0], b_size = b[WIDTH-2:0];
  wire less = a[WIDTH-1] != b[WIDTH-1] ? a[WIDTH-1] : (a_size < b_size) != a[WIDTH-1];
  assign y = a_size > INFINITY || b_size > INFINITY ? 4'b1000
           : a == b || (a_size | b_size) == 0 ? 4'b0001
           : less ? 4'b0100 : 4'b0010;
endmodule
