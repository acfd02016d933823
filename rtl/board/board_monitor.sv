// Does on a board what sim/soc/monitor.cpp does in a simulator: it logs what the chip does, and when, without taking
// a cycle from it. It also stops a program that can never end, by asking for a restart.
//
// Once the log is nearly full, it takes only the entries that the launcher cannot do without.
module board_monitor
  import soc_pkg::*, board_pkg::*;
(
    input logic clk_i,
    input logic rst_ni,

    input logic        running_i,
    input logic [31:0] entry_i, limit_i,

    input logic        retires_i,
    input logic [31:0] pc_i,
    input logic        asleep_i, npu_works_i, npu_counts_i,
    input trace_t      trace_i,
    input fault_t      fault_i,

    output logic        restart_o,
    output cause_e      cause_o,
    output logic [31:0] fault_address_o, pc_o,

    input  logic                empty_i,
    output logic [LOG_BITS-1:0] count_o,
    input  logic [LOG_BITS-1:0] index_i,
    output log_entry_t          entry_o   // a cycle after `index_i`
);
  localparam int unsigned RESERVED_ENTRIES = 64;
  localparam int unsigned IDLE_SLEEP_BITS = 21;  // twice what the npu's watchdog allows by default
  localparam logic [4:0] REQUEST_CHANNEL = 0;

  // Everything is seen a cycle late, so that the monitor lengthens none of the chip's paths.
  logic running, retires, asleep, npu_works, npu_counts;
  logic [31:0] pc;
  trace_t trace;

  always_ff @(posedge clk_i) begin
    {running, retires, pc, trace}   <= {running_i, running_i && retires_i, pc_i, trace_i};
    {asleep, npu_works, npu_counts} <= {asleep_i, npu_works_i, npu_counts_i};
  end

  enum logic [1:0] {BEFORE_ENTRY, IN_ENTRY, AFTER_ENTRY} phase_q;
  logic [47:0] cycles_q;
  logic [31:0] instructions_q, npu_cycles_q, return_address_q;
  logic [11:0] since_retired_q;
  logic [IDLE_SLEEP_BITS:0] idle_sleep_q;
  logic ran_q, worked_q, counted_q, lost_q, is_crowded, is_vital, is_news;
  log_entry_t entry, log_q[2**LOG_BITS];
  cause_e cause;

  assign entry = '{
          since_retired: since_retired_q, lost: lost_q,
          npu_works: npu_works || asleep, npu_restarted: counted_q && !npu_counts,
          entered: retires && phase_q == BEFORE_ENTRY && pc == entry_i,
          returned: retires && phase_q == IN_ENTRY && pc == return_address_q,
          traced: trace.valid, channel: trace.channel, data: trace.data,
          npu_cycles: npu_cycles_q, instructions: instructions_q, cycles: cycles_q[31:0]
      };

  // There is an entry whenever the program stops, and often enough that no counter wraps unseen.
  assign is_vital = entry.entered || entry.returned || (trace.valid && trace.channel == REQUEST_CHANNEL)
      || (ran_q && !running) || (running && cycles_q[30:0] == '1) || npu_cycles_q[30:0] == '1;
  assign is_news    = trace.valid || entry.npu_restarted || entry.npu_works != worked_q;
  assign is_crowded = count_o >= LOG_BITS'(2 ** LOG_BITS - RESERVED_ENTRIES);

  always_comb begin
    if (fault_i.valid) cause = fault_i.writes ? STORE_FAILED : LOAD_FAILED;
    else if (retires && pc == pc_o) cause = SPINS;
    else if (idle_sleep_q[IDLE_SLEEP_BITS]) cause = NEVER_WAKES;
    else if (running && cycles_q[47:16] >= limit_i) cause = AT_LIMIT;
    else cause = NO_CAUSE;
  end

  always_ff @(posedge clk_i) begin
    log_q[count_o] <= entry;
    entry_o        <= log_q[index_i];
  end

  always_ff @(posedge clk_i) begin
    {ran_q, worked_q, counted_q} <= {running, entry.npu_works, npu_counts};
    npu_cycles_q <= npu_counts ? npu_cycles_q + 1'b1 : '0;
    idle_sleep_q <= asleep && !npu_works ? idle_sleep_q + 1'b1 : '0;
    restart_o    <= cause != NO_CAUSE;
    if (running) cycles_q <= cycles_q + 1'b1;
    if (running && since_retired_q != '1) since_retired_q <= since_retired_q + 1'b1;
    if (retires) {instructions_q, pc_o, since_retired_q} <= {instructions_q + 1'b1, pc, 12'd1};
    if (entry.entered) begin
      phase_q          <= IN_ENTRY;
      return_address_q <= pc_o + 32'd4;
    end
    if (entry.returned) phase_q <= AFTER_ENTRY;
    if (cause_o == NO_CAUSE) begin
      cause_o         <= cause;
      fault_address_o <= fault_i.address;
    end
    if ((is_vital || (is_news && !is_crowded)) && count_o != '1) count_o <= count_o + 1'b1;
    if (is_news && is_crowded) lost_q <= 1'b1;
    if (empty_i) count_o <= '0;
    if (!rst_ni) begin
      {cycles_q, instructions_q, pc_o, count_o, lost_q} <= '0;
      phase_q <= BEFORE_ENTRY;
      cause_o <= NO_CAUSE;
    end
  end
endmodule
