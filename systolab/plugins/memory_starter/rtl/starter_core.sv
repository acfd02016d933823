// y = factor * x + 1 in main memory. It reads a burst of up to 16 elements, writes their results, and goes on to the
// next. Its buffers begin at multiples of 64 bytes, so no burst crosses a multiple of 4 KiB. See registers.rdl.
module starter_core (
    input  logic clk_i,
    input  logic rst_ni,
    output logic irq_o,

    input  logic        s_axil_awvalid, s_axil_wvalid, s_axil_bready, s_axil_arvalid, s_axil_rready,
    output logic        s_axil_awready, s_axil_wready, s_axil_bvalid, s_axil_arready, s_axil_rvalid,
    input  logic [7:0]  s_axil_awaddr, s_axil_araddr,
    input  logic [31:0] s_axil_wdata,
    input  logic [3:0]  s_axil_wstrb,
    output logic [31:0] s_axil_rdata,
    output logic [1:0]  s_axil_bresp, s_axil_rresp,

    output logic        m_axi_awvalid, m_axi_wvalid, m_axi_wlast, m_axi_bready, m_axi_arvalid, m_axi_rready,
    input  logic        m_axi_awready, m_axi_wready, m_axi_bvalid, m_axi_arready, m_axi_rvalid, m_axi_rlast,
    output logic [31:0] m_axi_awaddr, m_axi_araddr, m_axi_wdata,
    output logic [7:0]  m_axi_awlen, m_axi_arlen,
    output logic [2:0]  m_axi_awsize, m_axi_arsize,
    output logic [1:0]  m_axi_awburst, m_axi_arburst,
    output logic [3:0]  m_axi_wstrb,
    input  logic [31:0] m_axi_rdata,
    input  logic [1:0]  m_axi_bresp, m_axi_rresp
);
  localparam logic [7:0] SOURCE = 'h00, DESTINATION = 'h04, FACTOR = 'h08, COUNT = 'h0c, STATUS = 'h10;

  logic [31:0] source_q, destination_q, factor_q, count_q, results_q[16];
  logic [3:0] beat_q, last_beat;
  logic writes, unused;

  // A write is taken once its address and its data are both there. All accesses are of whole words.
  assign writes = s_axil_awvalid && s_axil_wvalid && !s_axil_bvalid;
  assign {s_axil_awready, s_axil_wready, s_axil_arready} = {writes, writes, !s_axil_rvalid};
  assign {s_axil_bresp, s_axil_rresp} = '0;

  assign last_beat = count_q < 16 ? count_q[3:0] - 1'b1 : '1;
  assign {m_axi_araddr, m_axi_arlen, m_axi_arsize, m_axi_arburst} = {source_q, 8'(last_beat), 3'd2, 2'b01};
  assign {m_axi_awaddr, m_axi_awlen, m_axi_awsize, m_axi_awburst} = {destination_q, 8'(last_beat), 3'd2, 2'b01};
  assign {m_axi_wdata, m_axi_wstrb, m_axi_wlast} = {results_q[beat_q], 4'hf, beat_q == last_beat};
  assign {m_axi_rready, m_axi_bready} = '1;
  assign unused = ^{s_axil_wstrb, m_axi_bresp, m_axi_rresp};

  always_ff @(posedge clk_i) begin
    if (s_axil_bready) s_axil_bvalid <= 1'b0;
    if (s_axil_rready) s_axil_rvalid <= 1'b0;
    if (m_axi_arready) m_axi_arvalid <= 1'b0;
    if (m_axi_awready) m_axi_awvalid <= 1'b0;

    if (writes) begin
      s_axil_bvalid <= 1'b1;
      case (s_axil_awaddr)
        SOURCE:      source_q <= s_axil_wdata;
        DESTINATION: destination_q <= s_axil_wdata;
        FACTOR:      factor_q <= s_axil_wdata;
        COUNT:       {count_q, m_axi_arvalid} <= {s_axil_wdata, s_axil_wdata != 0};
        STATUS:      if (s_axil_wdata[0]) irq_o <= 1'b0;
        default:     ;
      endcase
    end
    if (s_axil_arvalid && s_axil_arready) begin
      s_axil_rvalid <= 1'b1;
      case (s_axil_araddr)
        SOURCE:      s_axil_rdata <= source_q;
        DESTINATION: s_axil_rdata <= destination_q;
        FACTOR:      s_axil_rdata <= factor_q;
        COUNT:       s_axil_rdata <= count_q;
        STATUS:      s_axil_rdata <= 32'(irq_o);
        default:     s_axil_rdata <= '0;
      endcase
    end

    if (m_axi_rvalid) begin
      results_q[beat_q] <= factor_q * m_axi_rdata + 1;
      beat_q <= m_axi_rlast ? '0 : beat_q + 1'b1;
      if (m_axi_rlast) {m_axi_awvalid, m_axi_wvalid} <= '1;
    end
    if (m_axi_wvalid && m_axi_wready) begin
      beat_q <= m_axi_wlast ? '0 : beat_q + 1'b1;
      if (m_axi_wlast) m_axi_wvalid <= 1'b0;
    end
    if (m_axi_bvalid) begin
      source_q      <= source_q + 64;
      destination_q <= destination_q + 64;
      count_q       <= count_q - 32'(last_beat) - 1;
      if (count_q > 16) m_axi_arvalid <= 1'b1;
      else irq_o <= 1'b1;
    end

    if (!rst_ni) {irq_o, count_q, beat_q, s_axil_bvalid, s_axil_rvalid, m_axi_arvalid, m_axi_awvalid, m_axi_wvalid} <= '0;
  end
endmodule
