// What a block's driver has beside the block's own registers, and the watchdog. runtime/mapped/shell.h has the map.
module mapped_shell
  import mapped_pkg::*;
#(
    parameter string       NAMES        = "",
    parameter int unsigned INDEX        = 0,    // among the system's blocks
    parameter int unsigned ADDRESS_BITS = 12,   // of the block's register port
    parameter int unsigned PATIENCE     = 1000
) (
    input  logic             clk_i,
    input  logic             rst_ni,
    input  logic             valid_i,  // held until some part's `ack_o`
    input  soc_pkg::access_t access_i,
    output logic             ack_o,
    output logic [31:0]      data_o,   // 0 without `ack_o`
    output logic             awaited_o,
    output logic             wake_o,

    output logic   control_valid_o,  // The access is for the block's register port,
    input  logic   control_ack_i,
    output logic   write_o,          // or it writes one of the shell's registers.
    input  logic   interrupt_i,
    input  logic   streaming_i,
    input  logic   moving_i,         // A beat passes, or main memory owes the block an answer.
    output logic   progress_o,
    output watch_t watch_o
);
  localparam logic [15:0] AWAIT = 0, PAUSES = 4;

  logic is_selected, is_own, checking_q;
  logic [1:0] awaits_q;  // the streams' end, and the interrupt
  logic [63:0] cycle_q;
  logic [31:0] idle_q, random_q;

  function automatic logic [31:0] xorshift(logic [31:0] state);
    state ^= state << 13;
    state ^= state >> 17;
    return state ^ state << 5;
  endfunction

  assign is_selected     = valid_i && access_i.address[19:17] == 3'(INDEX);
  assign is_own          = is_selected && access_i.address[16] && !ack_o;
  assign control_valid_o = is_selected && !access_i.address[16];
  assign write_o         = is_own && access_i.writes;
  assign awaited_o       = awaits_q != '0;
  assign wake_o          = (awaits_q & {!streaming_i, interrupt_i}) != '0;
  assign progress_o      = moving_i || write_o || (control_ack_i && access_i.writes);
  assign watch_o         = '{checking_q, idle_q > PATIENCE, idle_q > PATIENCE + PROBE_CYCLES, cycle_q, random_q};

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      {ack_o, data_o, awaits_q, checking_q, cycle_q, idle_q, random_q} <= '0;
    end else begin
      ack_o    <= is_own;
      data_o   <= 32'(is_own && wake_o);
      cycle_q  <= cycle_q + 1;
      random_q <= xorshift(random_q);
      // Only the time in which the driver waits or polls counts against the block.
      idle_q   <= progress_o ? '0 : idle_q + 32'(awaited_o || control_valid_o);
      if (is_own && wake_o) awaits_q <= '0;
      if (write_o && access_i.address[15:0] == AWAIT) awaits_q <= access_i.data[1:0];
      if (write_o && access_i.address[15:0] == PAUSES) {checking_q, random_q} <= {access_i.data != 0, access_i.data};

      if (control_valid_o && 32'(access_i.address[15:0]) >> ADDRESS_BITS != 0)
        fail(NAMES, $sformatf("the offset 0x%0x does not fit its register port's %0d address bits", access_i.address[15:0], ADDRESS_BITS));
      if (idle_q > PATIENCE + 2 * PROBE_CYCLES && !progress_o && (awaited_o || control_ack_i))
        fail(NAMES, $sformatf("the RTL stalled in cycle %0d: no beat moved for %0d cycles while its driver %s; %s", cycle_q, PATIENCE,
             awaits_q[1] ? string'("waited for its streams") : awaits_q[0] ? {"waited for ", name_of(NAMES, "interrupt")} : string'("read its registers"),
             "if it is merely slow, raise `patience` in its block.py"));
    end
  end
endmodule
