// Carries one access at a time to a block's AXI4-Lite port, and ends the run if the block breaks a rule.
//
// An access takes four cycles if the block is ready at once and answers in the next cycle. While checking, a write's
// address and data come in any order.
module mapped_axi_lite
  import mapped_pkg::*;
#(
    parameter string       NAMES    = "",
    parameter int unsigned PATIENCE = 1000
) (
    input  logic             clk_i,
    input  logic             rst_ni,
    input  watch_t           watch_i,
    input  logic             valid_i,
    input  soc_pkg::access_t access_i,
    output logic             ack_o,
    output logic [31:0]      data_o,

    output logic        awvalid, wvalid, bready, arvalid, rready,
    input  logic        awready, wready, bvalid, arready, rvalid,
    output logic [63:0] awaddr, araddr,
    output logic [31:0] wdata,
    output logic [3:0]  wstrb,
    input  logic [1:0]  bresp, rresp,
    input  logic [31:0] rdata
);
  logic busy_q, starts, b_offered, r_offered;
  logic [2:0] owed_q, owed, taken, offers;  // the beats of AW, W and AR that have not been taken
  logic [31:0] waited_q, rdata_q;
  logic [1:0] bresp_q, rresp_q;
  watch_t watch;

  assign watch  = '{watch_i.checking, waited_q > PATIENCE, waited_q > PATIENCE + PROBE_CYCLES, watch_i.cycle, watch_i.random};
  assign starts = valid_i && !busy_q && !ack_o;
  assign taken  = {awvalid && awready, wvalid && wready, arvalid && arready};
  assign owed   = starts ? {access_i.writes, access_i.writes, !access_i.writes} : owed_q & ~taken;
  assign offers = {awvalid, wvalid, arvalid} | (watch.checking ? watch.random[2:0] : '1);

  // Without valid, the block must not rely on the other signals.
  assign awaddr = 64'(watch.checking && !awvalid ? watch.random[15:0] : access_i.address[15:0]);
  assign araddr = 64'(watch.checking && !arvalid ? watch.random[15:0] : access_i.address[15:0]);
  assign wdata  = watch.checking && !wvalid ? watch.random : access_i.data;
  assign wstrb  = '1;

  mapped_sink #(NAMES, "b", 3) i_b (.watch_i(watch), .room_i(1'b1), .valid_i(bvalid), .ready_o(bready), .offered_o(b_offered), .*);
  mapped_sink #(NAMES, "r", 4) i_r (.watch_i(watch), .room_i(1'b1), .valid_i(rvalid), .ready_o(rready), .offered_o(r_offered), .*);

  function automatic void finish(string signal, logic [1:0] response);
    if (response == 2'b01) breach(NAMES, signal, watch.cycle, "AXI4-Lite has no response EXOKAY");
    if (response[1])
      fail(NAMES, $sformatf("%s reports an error in cycle %0d, for the offset 0x%0x", name_of(NAMES, signal), watch.cycle, access_i.address[15:0]));
  endfunction

  always_ff @(posedge clk_i) begin
    {ack_o, data_o} <= '0;
    {bresp_q, rresp_q, rdata_q} <= {bresp, rresp, rdata};
    if (!rst_ni) begin
      {busy_q, owed_q, waited_q, awvalid, wvalid, arvalid} <= '0;
    end else begin
      {awvalid, wvalid, arvalid} <= owed & offers;
      owed_q   <= owed;
      waited_q <= busy_q ? waited_q + 1 : '0;
      if (starts) busy_q <= 1'b1;

      if (bvalid && !(busy_q && access_i.writes && owed_q == '0))
        breach(NAMES, "bvalid", watch.cycle, "a write's one response must follow its address and its data");
      if (rvalid && !(busy_q && !access_i.writes && owed_q == '0))
        breach(NAMES, "rvalid", watch.cycle, "a read's one response must follow its address");
      if (b_offered && bvalid && bresp != bresp_q) changed(NAMES, "bresp", watch.cycle);
      if (r_offered && rvalid && rresp != rresp_q) changed(NAMES, "rresp", watch.cycle);
      if (r_offered && rvalid && rdata != rdata_q) changed(NAMES, "rdata", watch.cycle);
      if (watch.overdue) begin
        automatic string late = access_i.writes ? "bvalid" : "rvalid";
        if (owed_q[0]) late = "arready";
        if (owed_q[1]) late = "wready";
        if (owed_q[2]) late = "awready";
        breach(NAMES, late, watch.cycle, $sformatf("an access must end, and this one has waited for %0d cycles", PATIENCE));
      end

      if (bvalid && bready) finish("bresp", bresp);
      if (rvalid && rready) finish("rresp", rresp);
      if ((bvalid && bready) || (rvalid && rready)) {busy_q, ack_o, data_o} <= {2'b01, rdata};
    end
  end
endmodule
