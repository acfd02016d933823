// Packs bytes into beats, and writes each beat as a burst of its own. It takes no byte while a beat waits for the bus.
module resize_store (
    input  logic        clk_i,
    input  logic        rst_ni,
    input  logic        start_i,
    input  logic [31:0] address_i,
    input  logic        valid_i, last_i,
    output logic        ready_o,
    input  logic [7:0]  byte_i,
    output logic        idle_o,  // Main memory has answered every write.

    output logic             m_axi_awvalid, m_axi_wvalid,
    input  logic             m_axi_awready, m_axi_wready, m_axi_bvalid,
    output logic [31:0]      m_axi_awaddr,
    output logic [15:0][7:0] m_axi_wdata,
    output logic [15:0]      m_axi_wstrb
);
  logic [31:0] next_q;
  logic [7:0] unanswered_q;
  logic sends;

  assign ready_o = (!m_axi_awvalid || m_axi_awready) && (!m_axi_wvalid || m_axi_wready) && unanswered_q != '1;
  assign sends   = valid_i && ready_o && (last_i || next_q[3:0] == '1);
  assign idle_o  = unanswered_q == '0;

  always_ff @(posedge clk_i) begin
    if (m_axi_awready) m_axi_awvalid <= 1'b0;
    if (m_axi_wready) m_axi_wvalid <= 1'b0;
    if (start_i) next_q <= address_i;
    if (valid_i && ready_o) begin
      m_axi_wdata[next_q[3:0]] <= byte_i;
      m_axi_wstrb  <= 16'hffff >> ~next_q[3:0];
      m_axi_awaddr <= {next_q[31:4], 4'd0};
      next_q       <= next_q + 1;
    end
    if (sends) {m_axi_awvalid, m_axi_wvalid} <= '1;
    unanswered_q <= unanswered_q + 8'(sends) - 8'(m_axi_bvalid);
    if (!rst_ni) {m_axi_awvalid, m_axi_wvalid, unanswered_q} <= '0;
  end
endmodule
