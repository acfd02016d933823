// Turns sums into the bytes that a store writes, in the steps that systolab/isa/steps.py lists.
//
// A chunk comes in with the reads of its sums and biases, and its bytes leave OUTPUT_LATENCY cycles later, whichever
// steps it takes. The pipeline never stalls. Step X finds its input in stage X_AT, and has X_CYCLES to give its result.
module npu_output_stage
  import npu_isa_pkg::*, npu_pkg::*;
#(
    parameter int unsigned DIM         = 16,
    parameter int unsigned CHUNK_BYTES = 16   // at least DIM and 4
) (
    input logic clk_i,
    input logic rst_ni,

    input logic                 valid_i,
    input chunk_t               chunk_i,
    input logic [DIM-1:0][31:0] sums_i,
    input logic [DIM-1:0][31:0] biases_i,

    output logic                 scale_read_o,
    output offset_t              scale_address_o,
    input  logic [DIM-1:0][31:0] scales_i,

    output logic                residual_read_o,
    output logic [DIM-1:0]      residual_mask_o,
    output offset_t             residual_addresses_o[DIM],
    input  logic [DIM-1:0][7:0] residuals_i,

    output logic [$clog2(CHUNK_BYTES):0] bytes_o,  // 0 between chunks
    output logic [CHUNK_BYTES-1:0][7:0]  data_o
);
  localparam int unsigned LAST = OUTPUT_LATENCY - 1;

  typedef logic [CHUNK_BYTES-1:0][7:0] data_t;

  // Each chunk carries its own settings, so commands follow one another without a gap. Stage n has `at[n].chunk_q`.
  logic [LAST:1] valid_q;

  always_ff @(posedge clk_i) valid_q <= rst_ni ? {valid_q[LAST-1:1], valid_i} : '0;

  for (genvar stage = 1; stage <= LAST; stage++) begin : at
    chunk_t chunk_q;
    if (stage == 1) begin : gen_first
      always_ff @(posedge clk_i) if (valid_i) chunk_q <= chunk_i;
    end else begin : gen_later
      always_ff @(posedge clk_i) if (valid_q[stage-1]) chunk_q <= at[stage-1].chunk_q;
    end
  end

  // ---- Bias ----

  logic [DIM-1:0][31:0] biased_q;

  always_ff @(posedge clk_i) begin
    if (valid_q[BIAS_AT]) begin
      for (int lane = 0; lane < DIM; lane++)
        biased_q[lane] <= sums_i[lane] + (at[BIAS_AT].chunk_q.takes[STEP_BIAS] ? biases_i[lane] : '0);
    end
  end

  // The result of the steps that keep 32 bits. An i32 store writes it, and any other requantizes it.
  logic [DIM-1:0][31:0] wide;
  assign wide = biased_q;

  // ---- Requantize ----

  localparam int unsigned SCALES_AT = REQUANTIZE_AT + 1, READ_SCALES = SCALES_AT - BANK_CYCLES;
  localparam int unsigned CLAMP_AT = REQUANTIZE_AT + REQUANTIZE_CYCLES - 1;

  requantize_step_t clamp;
  logic [DIM-1:0][11:0] scaled;
  level_t [DIM-1:0] requantized_q;

  assign scale_read_o    = valid_q[READ_SCALES] && at[READ_SCALES].chunk_q.steps.requantize.per_column;
  assign scale_address_o = offset_t'(at[READ_SCALES].chunk_q.steps.requantize.scale);
  assign clamp           = at[CLAMP_AT].chunk_q.steps.requantize;

  npu_requantizer #(.LANES(DIM)) i_requantizer (
      .clk_i,
      .valid_i(valid_q[REQUANTIZE_AT] && at[REQUANTIZE_AT].chunk_q.takes[STEP_REQUANTIZE]),
      .values_i(wide),
      .scales_i,
      .use_common_scale_i(!at[SCALES_AT].chunk_q.steps.requantize.per_column),
      .common_scale_i(at[SCALES_AT].chunk_q.steps.requantize.scale),
      .results_o(scaled)
  );

  always_ff @(posedge clk_i) begin
    if (valid_q[CLAMP_AT]) begin
      for (int lane = 0; lane < DIM; lane++) requantized_q[lane] <= clamped(scaled[lane], clamp.zero, clamp.low, clamp.high);
    end
  end

  // ---- Add ----

  localparam int unsigned READ_RESIDUALS = ADD_AT - BANK_CYCLES, SUM_AT = ADD_AT + ADD_CYCLES - 1;

  add_step_t add, sum_clamp;
  logic [DIM-1:0][11:0] added;

  assign residual_read_o = valid_q[READ_RESIDUALS] && at[READ_RESIDUALS].chunk_q.takes[STEP_ADD];
  assign residual_mask_o = ~({DIM{1'b1}} << at[READ_RESIDUALS].chunk_q.lanes);
  assign add             = at[ADD_AT].chunk_q.steps.add;
  assign sum_clamp       = at[SUM_AT].chunk_q.steps.add;

  for (genvar lane = 0; lane < DIM; lane++) begin : gen_residual_address
    always_ff @(posedge clk_i) begin
      if (valid_q[READ_RESIDUALS-1]) residual_addresses_o[lane] <= at[READ_RESIDUALS-1].chunk_q.steps.add.address + offset_t'(lane);
    end
  end

  npu_residual_adder #(.LANES(DIM)) i_adder (
      .clk_i,
      .valid_i(valid_q[ADD_AT] && at[ADD_AT].chunk_q.takes[STEP_ADD]),
      .a_i(requantized_q), .a_zero_i(add.a_zero), .a_factor_i(add.a_factor),
      .b_i(residuals_i), .b_zero_i(add.b_zero), .b_factor_i(add.b_factor), .b_unsigned_i(add.b_unsigned),
      .shift_i(add.shift),
      .results_o(added)
  );

  // ---- The way out ----

  // The chunk of an i32 store that starts at `first_lane`.
  function automatic data_t part_of(logic [DIM-1:0][31:0] vector, logic [5:0] first_lane);
    int unsigned part = 32'(first_lane) / (CHUNK_BYTES / 4);
    return data_t'({data_t'(0), vector} >> part * $bits(data_t));
  endfunction

  // Bytes that are final early ride along to the end, so chunks leave in order.
  for (genvar stage = REQUANTIZE_AT; stage <= LAST; stage++) begin : gen_data
    localparam int unsigned BEFORE = larger(stage - 1, REQUANTIZE_AT);
    data_t data_q;

    always_ff @(posedge clk_i) begin
      if (valid_q[stage]) begin
        data_q <= stage == REQUANTIZE_AT ? part_of(wide, at[stage].chunk_q.first_lane) : gen_data[BEFORE].data_q;
        for (int lane = 0; lane < DIM; lane++) begin
          if (stage == CLAMP_AT + 1 && at[stage].chunk_q.takes[STEP_REQUANTIZE]) data_q[lane] <= 8'(requantized_q[lane]);
          if (stage == SUM_AT && at[stage].chunk_q.takes[STEP_ADD])
            data_q[lane] <= 8'(clamped(added[lane], sum_clamp.zero, sum_clamp.low, sum_clamp.high));
        end
      end
    end
  end

  assign data_o = gen_data[LAST].data_q;

  always_ff @(posedge clk_i) begin
    bytes_o <= '0;
    if (rst_ni && valid_q[LAST])
      bytes_o <= $bits(bytes_o)'(32'(at[LAST].chunk_q.lanes) << (at[LAST].chunk_q.gives_bytes ? 0 : 2));
  end

  logic unused;
  assign unused = ^{clamp, add, sum_clamp, at[LAST].chunk_q};

`ifndef SYNTHESIS
  logic [OUTPUT_LATENCY:1] due_q;  // bit n is set n cycles after a chunk came in

  always_ff @(posedge clk_i) due_q <= rst_ni ? {due_q[OUTPUT_LATENCY-1:1], valid_i} : '0;

  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      assert ((bytes_o != '0) == due_q[OUTPUT_LATENCY])
      else $error("a chunk does not leave after OUTPUT_LATENCY cycles");
      assert (32'(bytes_o) <= CHUNK_BYTES) else $error("a chunk has more than CHUNK_BYTES bytes");
    end
  end
`endif
endmodule
