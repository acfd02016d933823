// Shares one AXI4 subordinate among any number of managers, and adds no latency.
//
// All bursts have one ID, so they are answered in order, and queues of their managers' numbers route the replies.
// Managers must always be ready for a reply. Its data, `last` and `resp` go to all of them, past this module.
module soc_interconnect
  import soc_pkg::*;
#(
    parameter int unsigned READERS   = 3,
    parameter int unsigned WRITERS   = 2,
    parameter int unsigned BUS_BYTES = 16,
    parameter int unsigned IN_FLIGHT = 32   // bursts in each direction
) (
    input logic clk_i,
    input logic rst_ni,

    input  logic [READERS-1:0]     ar_valid_i,
    output logic [READERS-1:0]     ar_ready_o, r_valid_o,
    input  burst_t [READERS-1:0]   ar_i,
    input  logic [WRITERS-1:0]     aw_valid_i, w_valid_i, w_last_i,
    output logic [WRITERS-1:0]     aw_ready_o, w_ready_o, b_valid_o,
    input  burst_t [WRITERS-1:0]   aw_i,
    input  logic [8*BUS_BYTES-1:0] w_data_i[WRITERS],
    input  logic [BUS_BYTES-1:0]   w_strobe_i[WRITERS],

    output logic                   m_axi_awvalid, m_axi_wvalid, m_axi_arvalid, m_axi_wlast,
    input  logic                   m_axi_awready, m_axi_wready, m_axi_bvalid, m_axi_arready, m_axi_rvalid, m_axi_rlast,
    output logic [31:0]            m_axi_awaddr, m_axi_araddr,
    output logic [7:0]             m_axi_awlen, m_axi_arlen,
    output logic [8*BUS_BYTES-1:0] m_axi_wdata,
    output logic [BUS_BYTES-1:0]   m_axi_wstrb
);
  logic [$clog2(READERS)-1:0] asking, reading;
  logic [$clog2(WRITERS)-1:0] addressing, writing, waiting;
  logic reads_full, fills_full, writes_full, is_read_due, is_filling, is_reply_due, addressed;

  soc_arbiter #(.MANAGERS(READERS)) i_ar (
      .clk_i, .rst_ni, .valid_i(ar_valid_i), .ready_o(ar_ready_o), .bursts_i(ar_i), .room_i(!reads_full),
      .valid_o(m_axi_arvalid), .ready_i(m_axi_arready), .burst_o({m_axi_araddr, m_axi_arlen}), .chosen_o(asking)
  );

  systolic_fifo #(.WIDTH($clog2(READERS)), .DEPTH(IN_FLIGHT)) i_reads (
      .clk_i, .rst_ni, .push_i(m_axi_arvalid && m_axi_arready), .data_i(asking), .full_o(reads_full),
      .pop_i(m_axi_rvalid && m_axi_rlast), .data_o(reading), .valid_o(is_read_due)
  );

  assign r_valid_o = READERS'(m_axi_rvalid && is_read_due) << reading;

  soc_arbiter #(.MANAGERS(WRITERS)) i_aw (
      .clk_i, .rst_ni, .valid_i(aw_valid_i), .ready_o(aw_ready_o), .bursts_i(aw_i), .room_i(!writes_full && !fills_full),
      .valid_o(m_axi_awvalid), .ready_i(m_axi_awready), .burst_o({m_axi_awaddr, m_axi_awlen}), .chosen_o(addressing)
  );

  assign addressed = m_axi_awvalid && m_axi_awready;

  // A burst's data follow its address, so the subordinate must not wait for data before it takes the address.
  systolic_fifo #(.WIDTH($clog2(WRITERS)), .DEPTH(IN_FLIGHT)) i_fills (
      .clk_i, .rst_ni, .push_i(addressed), .data_i(addressing), .full_o(fills_full),
      .pop_i(m_axi_wvalid && m_axi_wready && m_axi_wlast), .data_o(writing), .valid_o(is_filling)
  );

  assign m_axi_wvalid = is_filling && w_valid_i[writing];
  assign m_axi_wlast  = w_last_i[writing];
  assign m_axi_wdata  = w_data_i[writing];
  assign m_axi_wstrb  = w_strobe_i[writing];
  assign w_ready_o    = WRITERS'(m_axi_wready && is_filling) << writing;

  systolic_fifo #(.WIDTH($clog2(WRITERS)), .DEPTH(IN_FLIGHT)) i_writes (
      .clk_i, .rst_ni, .push_i(addressed), .data_i(addressing), .full_o(writes_full),
      .pop_i(m_axi_bvalid), .data_o(waiting), .valid_o(is_reply_due)
  );

  assign b_valid_o = WRITERS'(m_axi_bvalid && is_reply_due) << waiting;
endmodule
