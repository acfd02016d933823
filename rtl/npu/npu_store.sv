// The store engine: walks a command's sums, a chunk a cycle, and beside them its region of main memory, a burst a cycle.
//
// A chunk is a whole vector if it becomes bytes, and else as many sums as fit CHUNK_BYTES.
// The engine is ready for the next command once both walks have ended.
module npu_store
  import npu_isa_pkg::*, npu_pkg::*;
#(
    parameter int unsigned DIM         = 16,
    parameter int unsigned BUS_BYTES   = 16,
    parameter int unsigned CHUNK_BYTES = 16,
    parameter int unsigned VECTORS     = 1024
) (
    input logic clk_i,
    input logic rst_ni,

    input  logic           valid_i,
    output logic           ready_o,
    input  store_command_t command_i,
    output count_t         released_o,  // commands whose last sum has been read
    output error_e         error_o,

    output logic    chunk_valid_o,  // it is also the read of the sums and of the biases
    input  logic    chunk_ready_i,
    output chunk_t  chunk_o,
    output count_t  accumulator_o,

    output logic   burst_valid_o,
    input  logic   burst_ready_i,
    output burst_t burst_o
);
  localparam int unsigned VECTOR_BYTES = 4 * DIM;
  localparam int unsigned SUMS_A_CHUNK = CHUNK_BYTES < VECTOR_BYTES ? CHUNK_BYTES / 4 : DIM;

  logic reading_q, starts, legal;
  offset_t vector_offsets;

  assign ready_o = !reading_q && !burst_valid_o;
  assign starts = valid_i && ready_o;
  assign vector_offsets = command_i.steps.bias.address | command_i.steps.bias.pitch |
      (command_i.steps.requantize.per_column ? offset_t'(command_i.steps.requantize.scale) : '0);
  assign legal = command_i.header.opcode == OP_STORE && command_i.header.flags >> STEPS == '0 &&
      (command_i.header.flags[STEP_REQUANTIZE] || !command_i.header.flags[STEP_ADD]) &&
      32'(vector_offsets) % VECTOR_BYTES == 0 && command_i.pixels != 0 && command_i.columns != 0 &&
      !is_empty(command_i.region.planes, command_i.region.rows, command_i.region.bytes);

  npu_burst_splitter #(.BUS_BYTES(BUS_BYTES)) i_splitter (
      .clk_i, .rst_ni,
      .start_i(starts && legal), .region_i(command_i.region),
      .valid_o(burst_valid_o), .ready_i(burst_ready_i), .burst_o
  );

  store_command_t command_q;
  countdown_t pixels_q;
  count_t columns_left_q, column_q;
  offset_t bias_q, residual_q;  // of the pixel's first column
  logic bytes_q, ends_pixel_q, ends_command;
  logic [5:0] width, lanes;
  offset_t vector_offset;

  function automatic logic fit_in(count_t columns, int unsigned chunks, logic bytes);
    return bytes ? 32'(columns) <= chunks * DIM : 32'(columns) <= chunks * SUMS_A_CHUNK;
  endfunction

  assign width          = bytes_q ? 6'(DIM) : 6'(SUMS_A_CHUNK);
  assign ends_command   = ends_pixel_q && pixels_q.is_last;
  assign lanes          = ends_pixel_q ? 6'(columns_left_q) : width;
  assign vector_offset  = offset_t'(32'(column_q) / DIM * VECTOR_BYTES);
  assign chunk_valid_o  = reading_q && chunk_ready_i;

  always_comb begin
    chunk_o = '{
        takes: STEPS'(command_q.header.flags),
        steps: command_q.steps,
        first_lane: 6'(32'(column_q) % DIM),
        lanes: lanes,
        gives_bytes: bytes_q
    };
    chunk_o.steps.bias.address = bias_q + vector_offset;
    chunk_o.steps.add.address  = residual_q + offset_t'(column_q);
    if (command_q.steps.requantize.per_column) chunk_o.steps.requantize.scale += 32'(vector_offset);
  end

  always_ff @(posedge clk_i) begin
    if (starts) begin
      automatic logic bytes = (STEPS'(command_i.header.flags) & BYTE_STEPS) != '0;
      command_q      <= command_i;
      bytes_q        <= bytes;
      accumulator_o  <= command_i.header.accumulator;
      pixels_q       <= first_of(command_i.pixels);
      ends_pixel_q   <= fit_in(command_i.columns, 1, bytes);
      columns_left_q <= command_i.columns;
      column_q       <= '0;
      bias_q         <= command_i.steps.bias.address;
      residual_q     <= command_i.steps.add.address;
    end else if (chunk_valid_o) begin
      if (ends_pixel_q || 32'(column_q + 16'(width)) % DIM == 0) accumulator_o <= accumulator_o + 1'b1;
      ends_pixel_q   <= ends_pixel_q ? fit_in(command_q.columns, 1, bytes_q) : fit_in(columns_left_q, 2, bytes_q);
      columns_left_q <= ends_pixel_q ? command_q.columns : columns_left_q - 16'(width);
      column_q       <= ends_pixel_q ? '0 : column_q + 16'(width);
      if (ends_pixel_q) begin
        pixels_q   <= next_of(pixels_q.left);
        bias_q     <= bias_q + command_q.steps.bias.pitch;
        residual_q <= residual_q + command_q.steps.add.pitch;
      end
    end
  end

  // The bytes of chunks less those of bursts. When one walk has ended, the other must not be past it.
  logic signed [19:0] surplus_q;
  logic mismatched;

  assign mismatched = (!reading_q && surplus_q < 0) || (!burst_valid_o && surplus_q > 0);

  always_ff @(posedge clk_i) begin
    error_o <= NO_ERROR;
    if (!rst_ni) begin
      {reading_q, released_o, surplus_q} <= '0;
    end else begin
      if (starts) reading_q <= legal;
      if (chunk_valid_o && ends_command) begin
        reading_q  <= 1'b0;
        released_o <= released_o + 1'b1;
      end
      surplus_q <= surplus_q + (chunk_valid_o ? 20'(lanes) << (bytes_q ? 0 : 2) : '0) -
          (burst_valid_o && burst_ready_i ? 20'(burst_o.bytes) : '0);

      if (chunk_valid_o && 32'(accumulator_o) >= VECTORS) error_o <= OUT_OF_RANGE;
      if ((starts && !legal) || mismatched) error_o <= BAD_COMMAND;
    end
  end

  logic unused;
  assign unused = ^command_q;

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      assert (!chunk_valid_o || (lanes != 0 && lanes <= width)) else $error("a chunk is empty or too wide");
      assert (!chunk_valid_o || 32'(chunk_o.first_lane) + 32'(lanes) <= DIM)
      else $error("a chunk reaches beyond its vector");
      assert (!$past(rst_ni && ready_o && surplus_q != 0) || error_o == BAD_COMMAND)
      else $error("the chunks and the bursts of a command differ in bytes, and no error says so");
    end
  end
`endif
endmodule
