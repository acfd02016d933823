// Receives frames from the serial line: 8 data bits, no parity, SLIP's framing (RFC 1055), and a CRC-32 at the end.
//
// A frame with a right checksum stays in the buffer until `free_i`. Any other is dropped, and so is one that is too
// long or that begins while the buffer is taken. The sender notices that no reply comes.
module board_receiver
  import board_pkg::*;
(
    input logic        clk_i,
    input logic        rst_ni,
    input logic        line_i,     // already synchronized
    input logic [15:0] divisor_i,

    output logic [FRAME_BITS:0]   bytes_o,  // with the checksum; 0 while there is no frame
    input  logic                  free_i,
    input  logic [FRAME_BITS-3:0] index_i,
    output logic [31:0]           word_o    // a cycle after `index_i`
);
  localparam logic [7:0] END = 8'hc0, ESC = 8'hdb, ESC_END = 8'hdc;
  localparam logic [31:0] POLYNOMIAL = 32'hedb8_8320, RESIDUE = 32'hdebb_20e3;

  // ---- Bits to bytes ----

  logic [15:0] wait_q;
  logic [3:0] bits_q;  // still to sample, with the stop bit
  logic [7:0] byte_q;
  logic arrived_q;

  always_ff @(posedge clk_i) begin
    arrived_q <= 1'b0;
    wait_q    <= wait_q - 1'b1;
    if (!rst_ni) bits_q <= '0;
    else if (bits_q == '0) begin
      wait_q <= divisor_i + (divisor_i - 1'b1) / 2;  // to the middle of the first data bit
      if (!line_i) bits_q <= 4'd9;
    end else if (wait_q == 16'd1) begin
      wait_q <= divisor_i;
      bits_q <= bits_q - 1'b1;
      if (bits_q == 4'd1) arrived_q <= line_i;
      else byte_q <= {line_i, byte_q[7:1]};
    end
  end

  // ---- Bytes to frames ----

  logic [3:0][7:0] buffer_q[2**(FRAME_BITS-2)];
  logic [3:0][7:0] word_q, word;
  logic [FRAME_BITS:0] count_q;
  logic [31:0] crc_q, crc;
  logic [7:0] data;
  logic escaped_q, spoilt_q, is_data, has_room;

  assign data     = !escaped_q ? byte_q : byte_q == ESC_END ? END : ESC;
  assign is_data  = arrived_q && byte_q != END && byte_q != ESC;
  assign has_room = bytes_o == '0 && !count_q[FRAME_BITS];

  always_comb begin
    word               = word_q;
    word[count_q[1:0]] = data;
    crc                = crc_q ^ 32'(data);
    for (int each = 0; each < 8; each++) crc = crc >> 1 ^ (crc[0] ? POLYNOMIAL : '0);
  end

  always_ff @(posedge clk_i) begin
    if (is_data && has_room) buffer_q[count_q[FRAME_BITS-1:2]] <= word;
    word_o <= buffer_q[index_i];
  end

  always_ff @(posedge clk_i) begin
    if (arrived_q) escaped_q <= byte_q == ESC;
    if (is_data && has_room) {word_q, crc_q, count_q} <= {word, crc, count_q + 1'b1};
    if (is_data && !has_room) spoilt_q <= 1'b1;
    if (arrived_q && byte_q == END && crc_q == RESIDUE && !spoilt_q) bytes_o <= count_q;
    if (!rst_ni || (arrived_q && byte_q == END)) {escaped_q, spoilt_q, count_q, crc_q} <= {2'b00, (FRAME_BITS + 1)'(0), ~32'd0};
    if (!rst_ni || free_i) bytes_o <= '0;
  end
endmodule
