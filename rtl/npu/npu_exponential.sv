// Gives about 2 ** ((value + offset) / LOG_ONE) in each lane, rounded, four cycles later.
//
// The exponent's fraction, corrected by a small table, becomes the mantissa, and its whole part the shift.
// The result saturates at 2 ** LARGEST_POWER. systolab/isa/logarithm.py has the rule and its error.
module npu_exponential
  import npu_isa_pkg::*, npu_pkg::*;
#(
    parameter int unsigned LANES = 16
) (
    input logic clk_i,

    input  logic               valid_i,
    input  operand_t           values_i[LANES],
    input  logic signed [20:0] offset_i,
    output logic [23:0]        results_o[LANES]
);
  // Any smaller exponent gives 0 too.
  localparam int LEAST = -2 * LOG_ONE, MOST = LARGEST_POWER * LOG_ONE;

  logic [3:1] valid_q;
  always_ff @(posedge clk_i) valid_q <= {valid_q[2:1], valid_i};

  for (genvar lane = 0; lane < LANES; lane++) begin : gen_lane
    logarithm_t exponent_q, straight_q;
    logic [24:0] doubled_q;

    always_ff @(posedge clk_i) begin
      if (valid_i) begin
        automatic logic signed [21:0] exponent = 22'(values_i[lane]) + 22'(offset_i);
        exponent_q <= logarithm_t'(exponent < 22'(LEAST) ? 22'(LEAST) : exponent > 22'(MOST) ? 22'(MOST) : exponent);
      end
      if (valid_q[1]) straight_q <= straightened(exponent_q);
      if (valid_q[2]) doubled_q <= {1'b1, straight_q[11:0], 12'b0} >> 5'(8'(LARGEST_POWER) - straight_q[19:12]);
      if (valid_q[3]) results_o[lane] <= doubled_q[24:1] + 24'(doubled_q[0]);
    end
  end
endmodule
