// Serves one of the core's caches from main memory.
//
// A miss becomes one burst, from the word that was asked for to the end of its block. The burst stays in a buffer, so
// the cache's next lines wait for no memory. Each word is acknowledged as soon as it has arrived.
module soc_block_reader
  import soc_pkg::*;
#(
    parameter int unsigned BUS_BYTES = 16
) (
    input logic clk_i,
    input logic rst_ni,

    input  logic        request_i,
    input  logic [31:0] address_i,
    output logic        ack_o,
    output logic [31:0] data_o,

    input  logic may_fetch_i,  // no earlier write to the block of `address_i` is under way
    input  logic written_i,    // the word at `address_i` changes
    input  logic forget_i,     // any word may have changed
    output logic idle_o,

    output logic                   ar_valid_o,
    input  logic                   ar_ready_i,
    output burst_t                 ar_o,
    input  logic                   r_valid_i,
    input  logic [8*BUS_BYTES-1:0] r_data_i
);
  localparam int unsigned BEATS = BLOCK_BYTES / BUS_BYTES;
  localparam int unsigned BUS_SHIFT = $clog2(BUS_BYTES);

  typedef logic [BLOCK_BITS-BUS_SHIFT:0] beat_t;

  logic [BUS_BYTES/4-1:0][31:0] buffer_q[BEATS];
  logic valid_q, same_block, holds;
  beat_t wanted, arrived_q;

  assign wanted     = beat_t'(address_i[BLOCK_BITS-1:BUS_SHIFT]);
  assign same_block = address_i[31:BLOCK_BITS] == ar_o.address[31:BLOCK_BITS];
  assign holds      = valid_q && same_block && wanted >= beat_t'(ar_o.address[BLOCK_BITS-1:BUS_SHIFT]);
  assign idle_o     = arrived_q == beat_t'(BEATS);
  assign ack_o      = request_i && holds && wanted < arrived_q;
  assign data_o     = buffer_q[address_i[BLOCK_BITS-1:BUS_SHIFT]][address_i%BUS_BYTES/4];

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      {valid_q, ar_valid_o} <= '0;
      arrived_q <= beat_t'(BEATS);
    end else begin
      if (ar_ready_i) ar_valid_o <= 1'b0;
      if (forget_i || (written_i && same_block)) valid_q <= 1'b0;
      if (r_valid_i) begin
        buffer_q[arrived_q[BLOCK_BITS-BUS_SHIFT-1:0]] <= r_data_i;
        arrived_q <= arrived_q + 1'b1;
      end
      if (request_i && !holds && idle_o && may_fetch_i) begin
        {valid_q, ar_valid_o} <= '1;
        ar_o      <= '{address: address_i & ~(BUS_BYTES - 1), length: 8'(BEATS - 1) - 8'(wanted)};
        arrived_q <= wanted;
      end
`ifndef SYNTHESIS
      assert (!(r_valid_i && idle_o)) else $error("a beat came that no cache asked for");
`endif
    end
  end
endmodule
