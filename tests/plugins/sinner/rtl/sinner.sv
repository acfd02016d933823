// Copies a stream of bytes, and breaks the rule that `fault` chooses. With 0 it breaks none.
module sinner (
    input  logic        clk_i,
    input  logic        rst_ni,
    input  logic [7:0]  fault,
    input  logic        s_tvalid,
    output logic        s_tready,
    input  logic [31:0] s_tdata,
    input  logic [3:0]  s_tkeep,
    input  logic        s_tlast,
    output logic        m_tvalid,
    input  logic        m_tready,
    output logic [31:0] m_tdata,
    output logic [3:0]  m_tkeep,
    output logic        m_tlast
);
  logic full, last, refused, was_ready;
  logic [31:0] data;
  logic [3:0] keep;

  assign m_tvalid = full && (fault == 1 ? m_tready : fault == 2 ? was_ready : fault != 3 || !refused);
  assign m_tdata  = data ^ 32'(fault == 4 && refused);
  assign m_tlast  = fault == 5 ? 1'b0 : fault == 6 ? 1'b1 : last ^ (fault == 7 && refused);
  assign m_tkeep  = fault == 8 ? 4'b0111 : fault == 9 && last ? 4'b0101 : keep >> (fault == 10 && refused);
  assign s_tready = !full || m_tvalid && m_tready;

  always_ff @(posedge clk_i) begin
    {refused, was_ready} <= {m_tvalid && !m_tready, m_tready};
    if (s_tready) {full, data, keep, last} <= {s_tvalid, s_tdata, s_tkeep, s_tlast};
    if (!rst_ni) full <= 1'b0;
  end
endmodule
