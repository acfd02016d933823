// Drives the wrapper that the macro WRAPPER names through one call, so that Python wakes once a piece of beats.
//
// Python sets the call's inputs and inverts `request_i`. From that cycle the registers are written, and then the
// streams move. `wake_o` inverts at each edge that ends a stream's piece, which Python must then replace or collect,
// and at the call's last edge, when `reply_o` takes the value of `request_i`. See protocol.h for `pauses_i`.
module stream_bench #(
    parameter  int unsigned INPUTS      = 1,
    parameter  int unsigned OUTPUTS     = 1,
    parameter  int unsigned IN_BYTES    = 1,
    parameter  int unsigned OUT_BYTES   = 1,
    parameter  int unsigned WORDS       = 0,
    parameter  int unsigned PATIENCE    = 1000,
    parameter  int unsigned PIECE_BEATS = 64,
    localparam int unsigned STREAMS     = INPUTS + OUTPUTS
) (
    input  logic                                                 clk_i,
    input  logic                                                 rst_ni,
    input  logic                                                 request_i,
    input  logic [31:0]                                          pauses_i,
    input  logic [STREAMS-1:0][31:0]                             beats_i,
    input  logic [WORDS:0][31:0]                                 words_i,       // One to spare: there may be none.
    input  logic [INPUTS-1:0][PIECE_BEATS-1:0][8*IN_BYTES-1:0]   in_pieces_i,
    output logic                                                 wake_o,
    output logic                                                 reply_o,
    output logic [63:0]                                          cycles_o,      // of the latest call
    output logic [STREAMS-1:0][31:0]                             moved_o,
    output logic [OUTPUTS-1:0][PIECE_BEATS-1:0][8*OUT_BYTES-1:0] out_pieces_o
);
  localparam int unsigned PROBE_CYCLES = 64;  // As STREAM_PROBE_CYCLES in protocol.h.

  logic busy, writing, done;
  logic running_q;  // Low in a call's first cycle, when the counters still hold the last call's results.
  logic [63:0] cycle;
  logic [31:0] pauses, pauses_q, idle, idle_q;
  logic [STREAMS-1:0][31:0] moved;
  logic [STREAMS-1:0] willing, able, moving, finished, ends_piece, held_q;
  logic [OUTPUTS-1:0] is_final;
  logic [INPUTS-1:0][8*IN_BYTES-1:0] in_data;
  logic [OUTPUTS-1:0][8*OUT_BYTES-1:0] out_data;

  function automatic logic [31:0] xorshift(logic [31:0] state);
    state ^= state << 13;
    state ^= state >> 17;
    return state ^ state << 5;
  endfunction

  assign busy    = request_i != reply_o;
  assign cycle   = running_q ? cycles_o : '0;
  assign moved   = running_q ? moved_o : '0;
  assign pauses  = running_q ? pauses_q : pauses_i;
  assign writing = busy && cycle + 1 <= 64'(WORDS);
  assign moving  = willing & able;
  assign idle    = writing || moving != '0 ? '0 : idle_q + 1;
  assign done    = busy && (!writing || cycle + 1 == 64'(WORDS)) && (&finished || idle == PATIENCE + (pauses_i != '0 ? PROBE_CYCLES : 0));

  for (genvar k = 0; k < STREAMS; k++) begin : gen_stream
    assign willing[k]    = busy && !writing && moved[k] != beats_i[k] && (held_q[k] || !pauses[k]);
    assign finished[k]   = moved[k] + 32'(moving[k]) == beats_i[k];
    assign ends_piece[k] = moving[k] && moved[k] % PIECE_BEATS == PIECE_BEATS - 1;
    if (k < INPUTS) begin : gen_input
      assign in_data[k] = in_pieces_i[k][moved[k]%PIECE_BEATS];
    end else begin : gen_output
      assign is_final[k-INPUTS] = moved[k] + 1 == beats_i[k];
      always_ff @(posedge clk_i) if (moving[k]) out_pieces_o[k-INPUTS][moved[k]%PIECE_BEATS] <= out_data[k-INPUTS];
    end
  end

  `WRAPPER i_wrapper (
      .clk_i,
      .rst_ni,
      .reg_write_i  (writing),
      .reg_address_i(cycle[7:0]),
      .reg_data_i   (words_i[writing?cycle[31:0] : WORDS]),
      .check_i      (busy && pauses_i != '0),
      .out_final_i  (is_final),
      .in_valid_i   (willing[INPUTS-1:0]),
      .in_ready_o   (able[INPUTS-1:0]),
      .in_data_i    (in_data),
      .out_valid_o  (able[STREAMS-1:INPUTS]),
      .out_ready_i  (willing[STREAMS-1:INPUTS]),
      .out_data_o   (out_data)
  );

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      {wake_o, reply_o, running_q, held_q, idle_q} <= '0;
    end else if (busy) begin
      for (int k = 0; k < STREAMS; k++) moved_o[k] <= moved[k] + 32'(moving[k]);
      cycles_o  <= cycle + 1;
      pauses_q  <= writing ? pauses : xorshift(pauses);
      held_q    <= done ? '0 : STREAMS'(willing[INPUTS-1:0]) & ~able;
      idle_q    <= done ? '0 : idle;
      running_q <= !done;
      if (done) reply_o <= request_i;
      if (done || ends_piece != '0) wake_o <= !wake_o;
    end
  end
endmodule
