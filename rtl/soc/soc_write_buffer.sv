// Posts the core's stores: each is acknowledged at once, and goes to main memory as a burst of one beat.
//
// AXI does not order a read behind a write, so the addresses of unanswered writes are kept for `overlaps_o`.
module soc_write_buffer
  import soc_pkg::*;
#(
    parameter int unsigned BUS_BYTES = 16,
    parameter int unsigned DEPTH     = 16
) (
    input logic clk_i,
    input logic rst_ni,

    input  logic    request_i,
    input  access_t access_i,
    output logic    ack_o,

    output logic        overlaps_o,  // an unanswered write lies in the block of `access_i`
    output logic        idle_o,
    output logic [31:0] oldest_o,    // the address of the write that is answered next

    output logic                   aw_valid_o,
    input  logic                   aw_ready_i,
    output burst_t                 aw_o,
    output logic                   w_valid_o,
    input  logic                   w_ready_i,
    output logic [8*BUS_BYTES-1:0] w_data_o,
    output logic [BUS_BYTES-1:0]   w_strobe_o,
    input  logic                   b_valid_i
);
  if (DEPTH < 2 || !$onehot(DEPTH)) begin : gen_check_depth
    $error("soc_write_buffer: DEPTH must be a power of two, and at least 2");
  end

  typedef logic [$clog2(DEPTH)-1:0] slot_t;

  access_t writes_q[DEPTH];
  logic [DEPTH-1:0] unanswered_q;
  logic [$clog2(DEPTH):0] posted_q, addressed_q, sent_q;
  slot_t answered_q;
  access_t sending;

  assign ack_o      = request_i && !unanswered_q[slot_t'(posted_q)];
  assign idle_o     = unanswered_q == '0;
  assign oldest_o   = writes_q[answered_q].address;
  assign aw_valid_o = addressed_q != posted_q;
  assign aw_o       = '{address: writes_q[slot_t'(addressed_q)].address & ~(BUS_BYTES - 1), length: '0};
  assign sending    = writes_q[slot_t'(sent_q)];
  assign w_valid_o  = sent_q != posted_q;
  assign w_data_o   = {(BUS_BYTES / 4){sending.data}};
  assign w_strobe_o = BUS_BYTES'(sending.strobe) << sending.address % BUS_BYTES;

  always_comb begin
    overlaps_o = 1'b0;
    for (int slot = 0; slot < DEPTH; slot++) begin
      overlaps_o |= unanswered_q[slot] && writes_q[slot].address[31:BLOCK_BITS] == access_i.address[31:BLOCK_BITS];
    end
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      {unanswered_q, posted_q, addressed_q, sent_q, answered_q} <= '0;
    end else begin
      if (ack_o) begin
        writes_q[slot_t'(posted_q)]     <= access_i;
        unanswered_q[slot_t'(posted_q)] <= 1'b1;
        posted_q                        <= posted_q + 1'b1;
      end
      if (aw_valid_o && aw_ready_i) addressed_q <= addressed_q + 1'b1;
      if (w_valid_o && w_ready_i) sent_q <= sent_q + 1'b1;
      if (b_valid_i) begin
        unanswered_q[answered_q] <= 1'b0;
        answered_q               <= answered_q + 1'b1;
      end
`ifndef SYNTHESIS
      assert (!b_valid_i || unanswered_q[answered_q]) else $error("a reply came to no write");
`endif
    end
  end

  logic unused;
  assign unused = sending.writes;
endmodule
