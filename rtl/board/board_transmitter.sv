// Sends bytes on the serial line, with 8 data bits, no parity and one stop bit. Send only when not `busy_o`.
module board_transmitter (
    input  logic        clk_i,
    input  logic        rst_ni,
    input  logic [15:0] divisor_i,
    input  logic        send_i,
    input  logic [7:0]  data_i,
    output logic        busy_o,
    output logic        line_o
);
  logic [15:0] wait_q;
  logic [3:0] bits_q;
  logic [7:0] data_q;

  assign busy_o = bits_q != '0;

  always_ff @(posedge clk_i) begin
    wait_q <= wait_q - 1'b1;
    if (!rst_ni) {bits_q, line_o} <= {4'd0, 1'b1};
    else if (send_i) {wait_q, bits_q, data_q, line_o} <= {divisor_i, 4'd10, data_i, 1'b0};
    else if (busy_o && wait_q == 16'd1) {wait_q, bits_q, data_q, line_o} <= {divisor_i, bits_q - 1'b1, 1'b1, data_q};
  end
endmodule
