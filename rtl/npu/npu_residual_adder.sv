// Gives ((a - a_zero) * a_factor + (b - b_zero) * b_factor + half) >> shift in each lane, four cycles later.
//
// The result saturates at 1,024 either way, which any zero point leaves beyond a byte.
module npu_residual_adder
  import npu_isa_pkg::*, npu_pkg::*;
#(
    parameter int unsigned LANES = 16
) (
    input logic clk_i,

    input  logic                   valid_i,
    input  level_t [LANES-1:0]     a_i,
    input  logic [LANES-1:0][7:0]  b_i,
    input  logic                   b_unsigned_i,
    input  level_t                 a_zero_i,
    input  level_t                 b_zero_i,
    input  count_t                 a_factor_i,
    input  count_t                 b_factor_i,
    input  logic [4:0]             shift_i,
    output logic [LANES-1:0][11:0] results_o
);
  logic [3:1] valid_q;
  logic signed [16:0] a_factor_q, b_factor_q;
  logic [4:0] shift1_q, shift2_q, shift3_q;
  logic signed [31:0] half_q;
  logic [31:0] beyond_q;  // the bits of a sum that must equal its sign, or its result saturates

  always_ff @(posedge clk_i) begin
    valid_q  <= {valid_q[2:1], valid_i};
    shift2_q <= shift1_q;
    shift3_q <= shift2_q;
    half_q   <= (32'd1 << shift1_q) >> 1;
    beyond_q <= ~32'h3ff << shift2_q;
    if (valid_i) begin
      a_factor_q <= 17'(a_factor_i);
      b_factor_q <= 17'(b_factor_i);
      shift1_q   <= shift_i;
    end
  end

  for (genvar lane = 0; lane < LANES; lane++) begin : gen_lane
    level_t a_q, b_q;
    logic signed [26:0] a_scaled_q, b_scaled_q;
    logic signed [31:0] sum_q;

    always_ff @(posedge clk_i) begin
      if (valid_i) begin
        a_q <= a_i[lane] - a_zero_i;
        b_q <= {{2{b_i[lane][7] && !b_unsigned_i}}, b_i[lane]} - b_zero_i;
      end
      if (valid_q[1]) begin
        a_scaled_q <= 27'(a_q) * 27'(a_factor_q);
        b_scaled_q <= 27'(b_q) * 27'(b_factor_q);
      end
      if (valid_q[2]) sum_q <= 32'(a_scaled_q) + 32'(b_scaled_q) + half_q;
      if (valid_q[3]) begin
        automatic logic fits = ((sum_q[31] ? ~sum_q : sum_q) & beyond_q) == '0;
        results_o[lane] <= fits ? 12'(sum_q >>> shift3_q) : sum_q[31] ? -12'd1024 : 12'd1024;
      end
    end
  end

`ifndef SYNTHESIS
  // Bit n is set n cycles after `valid_i`. The module has no reset, so this starts from an initial value.
  logic [4:1] due_q;

  initial due_q = '0;

  always @(posedge clk_i) begin
    due_q <= {due_q[3:1], valid_i};
    assert (!due_q[3] || valid_q[3]) else $error("a result does not come after 4 cycles");
    for (int lane = 0; lane < LANES; lane++) begin
      assert (!due_q[4] || (signed'(results_o[lane]) >= -1024 && signed'(results_o[lane]) <= 1024))
      else $error("a result did not saturate");
    end
  end
`endif
endmodule
