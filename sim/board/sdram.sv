// An SDR SDRAM of 16 bits and 4 banks, at its pins, for bursts of one word and a CAS latency of 2.
//
// It ends the simulation if it is used before it is initialized, if a command comes too early or to a bank in the
// wrong state, or if refreshes stop. Its contents start as noise.
module sdram #(
    parameter int unsigned MEMORY_BITS = 25,  // of a byte's address
    parameter int unsigned CLOCK_KHZ   = 50_000
) (
    input logic        clk_i, cke_i, cs_ni, ras_ni, cas_ni, we_ni,
    input logic [12:0] address_i,
    input logic [1:0]  bank_i, mask_i,
    inout wire  [15:0] data_io
);
  function automatic longint cycles(longint nanoseconds);
    return (nanoseconds * CLOCK_KHZ + 999_999) / 1_000_000;
  endfunction

  localparam int unsigned COLUMN_BITS = MEMORY_BITS - 16;
  localparam longint POWER_UP = cycles(200_000), T_RCD = cycles(18), T_RP = cycles(18), T_RFC = cycles(60);
  localparam longint LONGEST_WITHOUT_REFRESH = cycles(2 * 7_813);
  localparam logic [2:0] LOAD_MODE = 0, REFRESH = 1, PRECHARGE = 2, ACTIVATE = 3, WRITE = 4, READ = 5, NOP = 7;
  localparam logic [12:0] MODE = 13'h020;

  // A word is kept as its difference from the noise, so that memory that is never touched needs no setting up.
  bit [15:0] words[2**(MEMORY_BITS-1)];
  logic [12:0] rows[4];
  bit [3:0] is_open;
  longint now, enabled_at, refreshed_at, free_at[4];
  int refreshes;
  bit is_ready;
  logic [1:0] reads_q;
  logic [15:0] fetched_q, data_q;

  assign data_io = reads_q[1] ? data_q : 'z;

  /* verilator lint_off BLKSEQ */  // Nothing outside this block reads the model's state.
  always @(posedge clk_i) begin
    automatic logic [2:0] command = cs_ni || !cke_i ? NOP : {ras_ni, cas_ni, we_ni};
    automatic logic [MEMORY_BITS-2:0] index = {rows[bank_i], bank_i, address_i[COLUMN_BITS-1:0]};
    automatic logic [15:0] noise = 16'((32'(index) + 1) * 32'h9e37_79b1 >> 16);
    automatic logic [15:0] kept = {{8{mask_i[1]}}, {8{mask_i[0]}}};
    now++;
    if (!cke_i) {enabled_at, refreshes, is_ready} = {now, 32'd0, 1'b0};
    if (command != NOP && now - enabled_at < POWER_UP) $fatal(1, "sdram: a command came before the power-up wait was over");
    if (command != NOP && command != PRECHARGE && now < free_at[bank_i]) $fatal(1, "sdram: command %0d came too early", command);
    if (is_ready && now - refreshed_at > LONGEST_WITHOUT_REFRESH) $fatal(1, "sdram: a refresh is overdue");
    case (command)
      LOAD_MODE: begin
        if (is_open != '0 || refreshes < 2 || address_i != MODE) $fatal(1, "sdram: a wrong initialization");
        {is_ready, refreshed_at} = {1'b1, now};
      end
      REFRESH: begin
        if (is_open != '0) $fatal(1, "sdram: a refresh while a row is open");
        for (int bank = 0; bank < 4; bank++) free_at[bank] = now + T_RFC;
        {refreshes, refreshed_at} = {refreshes + 1, now};
      end
      PRECHARGE: begin
        for (int bank = 0; bank < 4; bank++) if (address_i[10] || 2'(bank) == bank_i) {is_open[bank], free_at[bank]} = {1'b0, now + T_RP};
      end
      ACTIVATE: begin
        if (!is_ready || is_open[bank_i]) $fatal(1, "sdram: a row is opened before the initialization, or over another");
        {is_open[bank_i], rows[bank_i], free_at[bank_i]} = {1'b1, address_i, now + T_RCD};
      end
      READ, WRITE: begin
        if (!is_open[bank_i]) $fatal(1, "sdram: an access to a bank with no open row");
        if (command == WRITE && reads_q != '0) $fatal(1, "sdram: a write collides with a read's data");
        if (command == WRITE) words[index] = words[index] & kept | (data_io ^ noise) & ~kept;
        else fetched_q <= words[index] ^ noise;
        if (address_i[10]) {is_open[bank_i], free_at[bank_i]} = {1'b0, now + 1 + T_RP};
      end
      default: ;
    endcase
    reads_q <= {reads_q[0], command == READ};
    data_q  <= fetched_q;
  end
  /* verilator lint_on BLKSEQ */
endmodule
