// The compute engine: the planner loads one pass's weights into the array while the pixels of the pass before stream by.
module npu_compute
  import npu_isa_pkg::*, npu_pkg::*;
#(
    parameter int unsigned DIM     = 16,
    parameter int unsigned VECTORS = 1024
) (
    input logic clk_i,
    input logic rst_ni,

    input  logic             valid_i,
    output logic             ready_o,
    input  compute_command_t command_i,
    output logic             busy_o,      // a pixel sets out
    output logic             planning_o,  // a pass is on its way
    output error_e           error_o,

    output logic                input_read_o,
    output logic [DIM-1:0]      input_mask_o,
    output offset_t             input_addresses_o[DIM],
    input  logic [DIM-1:0][7:0] inputs_i,

    output logic                weight_read_o,
    output logic [DIM-1:0]      weight_mask_o,
    output offset_t             weight_addresses_o[DIM],
    input  logic [DIM-1:0][7:0] weights_i,

    output logic                 update_valid_o,
    output update_t              update_o,
    output logic [DIM-1:0][31:0] update_data_o
);
  logic active, bad_command, out_of_range, pass_valid, pass_ready, weight_row_valid;
  pass_t pass;
  tap_t taps[DIM];
  weight_row_t weight_row;
  logic [DIM-1:0] weight_row_mask;

  assign planning_o = active || pass_valid;
  assign error_o    = bad_command ? BAD_COMMAND : out_of_range ? OUT_OF_RANGE : NO_ERROR;

  npu_pass_planner #(.DIM(DIM)) i_planner (
      .clk_i, .rst_ni, .valid_i, .ready_o, .command_i,
      .active_o(active), .bad_command_o(bad_command),
      .row_valid_o(weight_row_valid), .row_o(weight_row), .row_mask_o(weight_row_mask),
      .pass_valid_o(pass_valid), .pass_ready_i(pass_ready), .pass_o(pass), .taps_o(taps)
  );

  logic weights_valid, row_valid, swap;
  logic [DIM-1:0][8:0] weights, row;
  update_t update;

  npu_weight_reader #(.DIM(DIM)) i_weight_reader (
      .clk_i, .rst_ni,
      .valid_i(weight_row_valid), .row_i(weight_row), .mask_i(weight_row_mask),
      .read_o(weight_read_o), .read_mask_o(weight_mask_o), .read_addresses_o(weight_addresses_o), .read_data_i(weights_i),
      .valid_o(weights_valid), .weights_o(weights)
  );

  npu_window_reader #(.DIM(DIM), .VECTORS(VECTORS)) i_window_reader (
      .clk_i, .rst_ni,
      .pass_valid_i(pass_valid), .pass_ready_o(pass_ready), .pass_i(pass), .taps_i(taps),
      .busy_o, .out_of_range_o(out_of_range),
      .read_o(input_read_o), .read_mask_o(input_mask_o), .read_addresses_o(input_addresses_o), .read_data_i(inputs_i),
      .valid_o(row_valid), .swap_o(swap), .row_o(row), .update_o(update)
  );

  // Tags of a whole word simulate faster, and synthesis drops the spare bits.
  logic [31-$bits(update_t):0] unused_tag;

  systolic_array #(.DIM(DIM), .WIDTH(9), .TAG_WIDTH(32)) i_array (
      .clk_i, .rst_ni,
      .weight_valid_i(weights_valid), .weight_i(weights),
      .row_valid_i(row_valid), .row_swap_i(swap), .row_i(row), .row_tag_i(32'(update)),
      .sum_valid_o(update_valid_o), .sum_o(update_data_o), .sum_tag_o({unused_tag, update_o})
  );

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      assert (!$past(rst_ni && valid_i && ready_o) || planning_o || error_o == BAD_COMMAND)
      else $error("a command was neither started nor refused");
      assert (!$past(rst_ni && pass_valid) || busy_o) else $error("no pixel streams although a pass is ready");
    end
  end
`endif
endmodule
