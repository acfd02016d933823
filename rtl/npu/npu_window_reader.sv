// Streams a pass's pixels to the array, one a cycle, straight from the feature map.
//
// Each lane adds its tap to the pixel's place, and gives 0 where that falls in the padding. A pass is taken in the
// cycle of the last pixel before it. A pixel reaches the array four cycles after its cycle of `busy_o`.
module npu_window_reader
  import npu_isa_pkg::*, npu_pkg::*;
#(
    parameter int unsigned DIM     = 16,
    parameter int unsigned VECTORS = 1024  // in the accumulators
) (
    input logic clk_i,
    input logic rst_ni,

    input  logic  pass_valid_i,
    output logic  pass_ready_o,
    input  pass_t pass_i,
    input  tap_t  taps_i[DIM],
    output logic  busy_o,
    output logic  out_of_range_o,

    output logic                read_o,
    output logic [DIM-1:0]      read_mask_o,
    output offset_t             read_addresses_o[DIM],
    input  logic [DIM-1:0][7:0] read_data_i,

    output logic                valid_o,
    output logic                swap_o,
    output logic [DIM-1:0][8:0] row_o,
    output update_t             update_o
);
  pass_t pass_q;
  countdown_t columns_q, rows_q;
  count_t x_q, y_q;
  offset_t offset_q, row_offset_q;
  logic [16:0] accumulator_q;
  logic first_q, ends_row, ends_pass, takes;

  assign ends_row     = columns_q.is_last;
  assign ends_pass    = ends_row && rows_q.is_last;
  assign pass_ready_o = !busy_o || ends_pass;
  assign takes        = pass_valid_i && pass_ready_o;

  always_ff @(posedge clk_i) begin
    busy_o         <= rst_ni && (takes || !pass_ready_o);
    out_of_range_o <= rst_ni && busy_o && 32'(accumulator_q) >= VECTORS;
    first_q        <= takes;
    if (takes) begin
      pass_q        <= pass_i;
      columns_q     <= first_of(pass_i.out_width);
      rows_q        <= first_of(pass_i.out_height);
      accumulator_q <= pass_i.accumulator;
      {x_q, y_q, offset_q, row_offset_q} <= '0;
    end else if (busy_o) begin
      accumulator_q <= accumulator_q + 17'(pass_q.tiles);
      if (ends_row) begin
        columns_q <= first_of(pass_q.out_width);
        rows_q    <= next_of(rows_q.left);
        x_q       <= '0;
        y_q       <= y_q + pass_q.stride_y;
        {offset_q, row_offset_q} <= {2{row_offset_q + pass_q.pixel_y_step}};
      end else begin
        columns_q <= next_of(columns_q.left);
        x_q       <= x_q + pass_q.stride_x;
        offset_q  <= offset_q + pass_q.pixel_x_step;
      end
    end
  end

  // Stage 1 reads the bank, and its data is there in stage 3.
  typedef struct packed {
    update_t    update;
    logic [7:0] zero;
    logic       is_unsigned, swaps;
  } pixel_t;

  logic [3:1] valid_q;
  pixel_t pixel1_q, pixel2_q, pixel3_q;
  logic [DIM-1:0] mask2_q, mask3_q;

  assign read_o = valid_q[1];

  always_ff @(posedge clk_i) begin
    {valid_o, valid_q} <= rst_ni ? {valid_q, busy_o} : '0;
    pixel1_q <= '{
        update: '{count_t'(accumulator_q), pass_q.replaces, pass_q.takes_max, pass_q.ends_command && ends_pass},
        zero: pass_q.input_zero,
        is_unsigned: pass_q.input_unsigned,
        swaps: first_q
    };
    {pixel2_q, pixel3_q} <= {pixel1_q, pixel2_q};
    {mask2_q, mask3_q} <= {read_mask_o, mask2_q};
    {update_o, swap_o} <= {pixel3_q.update, pixel3_q.swaps};
  end

  for (genvar lane = 0; lane < DIM; lane++) begin : gen_lane
    tap_t tap_q;

    always_ff @(posedge clk_i) begin
      if (takes) tap_q <= taps_i[lane];
      if (busy_o) begin
        read_addresses_o[lane] <= offset_q + tap_q.offset;
        // A coordinate below 0 has wrapped, so one comparison covers both sides.
        read_mask_o[lane] <= tap_q.used && x_q + tap_q.x < pass_q.in_width && y_q + tap_q.y < pass_q.in_height;
      end
      if (valid_q[3]) row_o[lane] <= mask3_q[lane] ? centered(read_data_i[lane], pixel3_q.zero, pixel3_q.is_unsigned) : '0;
    end
  end

  logic unused;
  assign unused = ^pass_q;

`ifndef SYNTHESIS
  logic [4:1] due_q;  // bit n is set n cycles after a cycle of `busy_o`

  always_ff @(posedge clk_i) due_q <= rst_ni ? {due_q[3:1], busy_o} : '0;

  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      assert (valid_o == due_q[4]) else $error("a pixel does not reach the array after four cycles");
      assert (!$past(rst_ni && busy_o && !ends_pass) || (busy_o && !first_q)) else $error("a pass was interrupted");
      for (int lane = 0; lane < DIM; lane++) begin
        assert (!read_o || !read_mask_o[lane] || (32'(read_addresses_o[lane]) - 32'(read_addresses_o[0])) % DIM == lane)
        else $error("two bytes of a read collide in a lane of the bank");
      end
    end
  end
`endif
endmodule
