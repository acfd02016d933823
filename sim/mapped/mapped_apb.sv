// Carries one access at a time to a block's APB port, and ends the run if the block breaks a rule.
//
// An access takes four cycles and the block's wait states. While checking, the cycles between accesses look like
// transfers to another completer, which the block must ignore.
module mapped_apb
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

    output logic        psel, penable, pwrite,
    output logic [63:0] paddr,
    output logic [31:0] pwdata,
    output logic [3:0]  pstrb,
    input  logic        pready, pslverr,
    input  logic [31:0] prdata
);
  logic enabled_q, is_noise;
  logic [31:0] waited_q;

  assign is_noise = watch_i.checking && !psel;
  assign penable  = is_noise ? watch_i.random[16] : enabled_q;
  assign pwrite   = is_noise ? watch_i.random[17] : access_i.writes;
  assign paddr    = 64'(is_noise ? watch_i.random[15:0] : access_i.address[15:0]);
  assign pwdata   = is_noise ? watch_i.random : access_i.data;
  assign pstrb    = {4{pwrite}};

  always_ff @(posedge clk_i) begin
    {ack_o, data_o} <= '0;
    if (!rst_ni) begin
      {psel, enabled_q} <= '0;
    end else if (!enabled_q) begin
      {psel, enabled_q, waited_q} <= {valid_i && !ack_o, psel, 32'd0};
    end else if (pready) begin
      {psel, enabled_q, ack_o, data_o} <= {3'b001, prdata};
      if (pslverr)
        fail(NAMES, $sformatf("%s reports an error in cycle %0d, for the offset 0x%0x", name_of(NAMES, "pslverr"), watch_i.cycle, paddr));
    end else begin
      waited_q <= waited_q + 1;
      if (waited_q == PATIENCE)
        breach(NAMES, "pready", watch_i.cycle, $sformatf("an access must end, and this one has waited for %0d cycles", PATIENCE));
    end
  end
endmodule
