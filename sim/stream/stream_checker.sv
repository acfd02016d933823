// Stands between an output stream of a block and its sink, and ends the run if the block breaks a rule of AXI-Stream.
//
// While `enable_i` is low it passes the handshake through and checks nothing. While it is high it is the most
// reluctant sink that the rules allow: it raises ready only after it has seen valid. If all streams then stand still
// for PATIENCE cycles, it raises ready after all, to learn whether the block was waiting for that.
module stream_checker #(
    parameter int unsigned DATA_BITS = 1,
    parameter int unsigned KEEP_BITS = 1,
    parameter int unsigned PATIENCE  = 1000,
    // The names of the block's ports. LAST and KEEP are empty if it has none.
    parameter string       VALID     = "",
    parameter string       READY     = "",
    parameter string       DATA      = "",
    parameter string       LAST      = "",
    parameter string       KEEP      = ""
) (
    input  logic                 clk_i,
    input  logic                 rst_ni,
    input  logic                 enable_i,
    input  logic                 any_beat_i,     // A beat passes on some stream of the block.
    input  logic                 final_i,        // The sink wants exactly one more beat in this call.
    input  logic                 block_valid_i,
    output logic                 block_ready_o,
    input  logic [DATA_BITS-1:0] block_data_i,
    input  logic                 block_last_i,
    input  logic [KEEP_BITS-1:0] block_keep_i,
    output logic                 sink_valid_o,
    input  logic                 sink_ready_i
);
  logic [63:0] cycle_q;
  logic [31:0] idle_q;
  logic seen_q, offered_q, last_q, probing, is_open;
  logic [DATA_BITS-1:0] data_q;
  logic [KEEP_BITS-1:0] keep_q;

  assign probing       = idle_q > PATIENCE && !offered_q;
  assign is_open       = !enable_i || seen_q || probing;
  assign block_ready_o = sink_ready_i && is_open;
  assign sink_valid_o  = block_valid_i && is_open;

  function automatic void breach(string signal, string rule);
    $fatal(1, "%s breaks a rule in cycle %0d: %s", signal, cycle_q, rule);
  endfunction

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      {cycle_q, idle_q, seen_q, offered_q} <= '0;
    end else begin
      cycle_q   <= cycle_q + 1;
      idle_q    <= !enable_i || any_beat_i ? '0 : idle_q + 1;
      seen_q    <= block_valid_i;
      offered_q <= enable_i && block_valid_i && !block_ready_o;
      {data_q, last_q, keep_q} <= {block_data_i, block_last_i, block_keep_i};

      if (enable_i && probing && block_valid_i) breach(VALID, {"valid must not wait for ready, and it waited for ", READY});
      if (offered_q) begin
        if (!block_valid_i) breach(VALID, "valid must stay high until its beat is taken");
        if (block_data_i != data_q) breach(DATA, "an offered beat must hold until it is taken");
        if (block_last_i != last_q) breach(LAST, "an offered beat must hold until it is taken");
        if (block_keep_i != keep_q) breach(KEEP, "an offered beat must hold until it is taken");
      end
      if (enable_i && block_valid_i && block_ready_o) begin
        if (LAST != "" && block_last_i != final_i) breach(LAST, "last must be high on a call's last beat, and on no other");
        if (KEEP != "" && !final_i && !(&block_keep_i)) breach(KEEP, "keep must mark every byte before the last beat");
        if (KEEP != "" && (block_keep_i & block_keep_i + 1'b1) != '0) breach(KEEP, "keep must mark the lowest bytes, with no gap");
      end
    end
  end
endmodule
