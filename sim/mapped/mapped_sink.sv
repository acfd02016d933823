// Drives the ready of an AXI channel whose valid the block drives, and ends the run if valid breaks a rule.
module mapped_sink
  import mapped_pkg::*;
#(
    parameter string       NAMES   = "",
    parameter string       CHANNEL = "",
    parameter int unsigned COIN    = 0    // the bit of `watch_i.random` that makes it pause
) (
    input  logic   clk_i,
    input  logic   rst_ni,
    input  watch_t watch_i,
    input  logic   room_i,    // Ready follows it a cycle later.
    input  logic   valid_i,
    output logic   ready_o,
    output logic   offered_o  // The last cycle's beat was not taken, so it must still be there.
);
  logic is_open;

  assign is_open = !watch_i.checking || watch_i.probing || (valid_i && !ready_o && watch_i.random[COIN]);

  always_ff @(posedge clk_i) begin
    ready_o   <= rst_ni && room_i && is_open;
    offered_o <= rst_ni && valid_i && !ready_o;
    if (rst_ni && offered_o && !valid_i)
      breach(NAMES, {CHANNEL, "valid"}, watch_i.cycle, "valid must stay high until its beat is taken");
    if (rst_ni && watch_i.checking && watch_i.probing && valid_i && !offered_o)
      breach(NAMES, {CHANNEL, "valid"}, watch_i.cycle,
             {"valid must not wait for ready, and it waited for ", name_of(NAMES, {CHANNEL, "ready"})});
  end
endmodule
