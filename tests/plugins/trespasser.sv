// The memory-mapped starter, with one rule broken for each value of its register `factor`.
module trespasser (
    input  logic        clk_i, rst_ni,
    output logic        irq_o,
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
  logic irq, bvalid, rvalid, arready, arvalid, awvalid, wvalid, wlast, odd_q;
  logic [31:0] rdata, araddr, awaddr, wdata, fault_q;
  logic [7:0] arlen, awlen;
  logic [1:0] bresp;

  gain_core i_core (
      .irq_o(irq), .s_axil_bvalid(bvalid), .s_axil_rvalid(rvalid), .s_axil_arready(arready), .s_axil_rdata(rdata),
      .s_axil_bresp(bresp), .s_axil_arvalid(s_axil_arvalid && fault_q != 9),
      .m_axi_arvalid(arvalid), .m_axi_awvalid(awvalid), .m_axi_wvalid(wvalid), .m_axi_wlast(wlast),
      .m_axi_araddr(araddr), .m_axi_awaddr(awaddr), .m_axi_wdata(wdata), .m_axi_arlen(arlen), .m_axi_awlen(awlen),
      .m_axi_arsize(), .m_axi_awsize(), .m_axi_arburst(), .m_axi_wstrb(), .*
  );

  always_ff @(posedge clk_i) begin
    odd_q <= rst_ni && !odd_q;
    if (!rst_ni) fault_q <= '0;
    else if (s_axil_bvalid && s_axil_bready) fault_q <= i_core.factor_q;
  end

  always_comb begin
    {irq_o, s_axil_bvalid, s_axil_rvalid, s_axil_arready, s_axil_rdata, s_axil_bresp} = {irq, bvalid, rvalid, arready, rdata, bresp};
    {m_axi_arvalid, m_axi_araddr, m_axi_arlen, m_axi_arsize, m_axi_arburst} = {arvalid, araddr, arlen, 3'd2, 2'd1};
    {m_axi_awvalid, m_axi_awaddr, m_axi_awlen, m_axi_awsize} = {awvalid, awaddr, awlen, 3'd2};
    {m_axi_wvalid, m_axi_wdata, m_axi_wstrb, m_axi_wlast} = {wvalid, wdata, 4'hf, wlast};
    case (fault_q)
      1:  s_axil_bvalid = bvalid && s_axil_bready;
      2:  s_axil_rvalid = rvalid && s_axil_rready;
      3:  s_axil_bvalid = bvalid || s_axil_awvalid;
      4:  s_axil_rvalid = rvalid || s_axil_arvalid;
      5:  s_axil_rvalid = rvalid && !s_axil_rready && odd_q;
      6:  s_axil_rdata = 32'(odd_q);
      7:  s_axil_bresp = 2'b01;
      8:  s_axil_bresp = 2'b10;
      9:  s_axil_arready = 1'b0;
      10: m_axi_arvalid = arvalid && m_axi_arready;
      11: m_axi_awvalid = awvalid && m_axi_awready;
      12: m_axi_wvalid = wvalid && m_axi_wready;
      13: m_axi_wvalid = wvalid && !awvalid;
      14: m_axi_arvalid = arvalid && !m_axi_arready && odd_q;
      15: m_axi_araddr[2] = odd_q;
      16: m_axi_awlen[0] = odd_q;
      17: m_axi_wdata[0] = odd_q;
      18: m_axi_wstrb[0] = odd_q;
      19: m_axi_wlast = 1'b0;
      20: m_axi_wlast = 1'b1;
      21: m_axi_araddr[11:0] = 12'hff0;
      22: m_axi_awaddr[11:0] = 12'hff0;
      23: m_axi_arburst = 2'd3;
      24: m_axi_arsize = 3'd3;
      25: {m_axi_arburst, m_axi_arlen} = {2'd0, 8'd16};
      26: {m_axi_arburst, m_axi_arlen} = {2'd2, 8'd4};
      27: {m_axi_arburst, m_axi_araddr[0]} = {2'd2, 1'b1};
      28: m_axi_awsize = 3'd1;
      29: m_axi_araddr[31:28] = '0;
      30: m_axi_awaddr[31:28] = '0;
      31: {m_axi_awlen, m_axi_wlast} = {8'd16, 1'b0};
      32: m_axi_awvalid = 1'b0;
      33: irq_o = 1'b0;
      34: m_axi_awaddr = awaddr + 4;
      35: m_axi_awaddr = araddr;
      36: s_axil_bresp = {odd_q, 1'b0};
      default: ;
    endcase
  end
endmodule
