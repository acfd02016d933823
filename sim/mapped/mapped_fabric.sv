// Makes one manager of all the blocks' readers and writers. mapped_pkg says what their bundles hold.
module mapped_fabric #(
    parameter int unsigned READERS   = 2,
    parameter int unsigned WRITERS   = 2,
    parameter int unsigned BUS_BYTES = 16
) (
    input  logic                                 clk_i,
    input  logic                                 rst_ni,
    input  logic [READERS-1:0][40:0]             readers_i,
    output logic [READERS-1:0][8*BUS_BYTES+2:0]  readers_o,
    input  logic [WRITERS-1:0][9*BUS_BYTES+42:0] writers_i,
    output logic [WRITERS-1:0][3:0]              writers_o,

    output logic                   m_axi_awvalid, m_axi_wvalid, m_axi_arvalid, m_axi_wlast,
    input  logic                   m_axi_awready, m_axi_wready, m_axi_bvalid, m_axi_arready, m_axi_rvalid, m_axi_rlast,
    output logic [31:0]            m_axi_awaddr, m_axi_araddr,
    output logic [7:0]             m_axi_awlen, m_axi_arlen,
    output logic [8*BUS_BYTES-1:0] m_axi_wdata,
    output logic [BUS_BYTES-1:0]   m_axi_wstrb,
    input  logic [1:0]             m_axi_bresp, m_axi_rresp,
    input  logic [8*BUS_BYTES-1:0] m_axi_rdata
);
  logic [READERS-1:0] ar_valid_i, ar_ready_o, r_valid_o;
  soc_pkg::burst_t [READERS-1:0] ar_i;
  logic [WRITERS-1:0] aw_valid_i, aw_ready_o, w_valid_i, w_ready_o, w_last_i, b_valid_o;
  soc_pkg::burst_t [WRITERS-1:0] aw_i;
  logic [8*BUS_BYTES-1:0] w_data_i[WRITERS];
  logic [BUS_BYTES-1:0] w_strobe_i[WRITERS];

  for (genvar k = 0; k < READERS; k++) begin : gen_reader
    assign {ar_valid_i[k], ar_i[k]} = readers_i[k];
    assign readers_o[k] = {ar_ready_o[k], r_valid_o[k], m_axi_rresp[1], m_axi_rdata};
  end

  for (genvar k = 0; k < WRITERS; k++) begin : gen_writer
    assign {aw_valid_i[k], aw_i[k], w_valid_i[k], w_last_i[k], w_strobe_i[k], w_data_i[k]} = writers_i[k];
    assign writers_o[k] = {aw_ready_o[k], w_ready_o[k], b_valid_o[k], m_axi_bresp[1]};
  end

  soc_interconnect #(.READERS(READERS), .WRITERS(WRITERS), .BUS_BYTES(BUS_BYTES)) i_interconnect (.*);
endmodule
