// One processing element of a weight-stationary array.
//
// Operands pass from left to right, and partial sums from top to bottom, through one register each.
// Of its two weights, one multiplies while the other, the spare, is a link in the column's shift chain.
//
//   operand_i in cycle t  ->  operand_o in t+1,  and  sum_o in t+2 = sum_i in t+1 + operand * weight
//
// That product uses the spare weight as it was in cycle t if `swap_i` is high in t. `load_i` replaces the
// spare; both may be high at once. Nothing here needs a reset: validity travels beside the array.
//
// With HAS_LINE the element can multiply `line_i` in t+1 instead, which is for it alone and does not pass on.
// Whichever of the two is not meant must be 0.
module systolic_pe #(
    parameter int unsigned WIDTH     = 8,  // of operands and weights, which are signed
    parameter int unsigned SUM_WIDTH = 32, // of partial sums, which wrap
    parameter bit          HAS_LINE  = 1'b0
) (
    input  logic                 clk_i,
    input  logic                 load_i,
    input  logic                 swap_i,
    input  logic [    WIDTH-1:0] weight_i,
    output logic [    WIDTH-1:0] weight_o,
    input  logic [    WIDTH-1:0] operand_i,
    output logic [    WIDTH-1:0] operand_o,
    input  logic [    WIDTH-1:0] line_i,
    input  logic [SUM_WIDTH-1:0] sum_i,
    output logic [SUM_WIDTH-1:0] sum_o
);
  if (WIDTH < 2 || SUM_WIDTH < 2 * WIDTH || SUM_WIDTH > 32) begin : gen_check_widths
    $error("systolic_pe: WIDTH must be at least 2, and SUM_WIDTH from 2 * WIDTH to 32");
  end

  logic signed [WIDTH-1:0] spare_q, operand_q, factor;
  logic [SUM_WIDTH-1:0] sum_q;

  // Held sign-extended, so that a simulator extends it once a swap and not once a cycle.
  // Synthesis merges the copies of the sign.
  logic signed [31:0] weight_q;

  assign factor = HAS_LINE ? operand_q | line_i : operand_q;

  always_ff @(posedge clk_i) begin
    if (load_i) spare_q <= weight_i;
    if (swap_i) weight_q <= 32'(spare_q);
    operand_q <= operand_i;
    sum_q     <= sum_i + SUM_WIDTH'(32'(factor) * weight_q);
  end

  assign weight_o  = spare_q;
  assign operand_o = operand_q;
  assign sum_o     = sum_q;
endmodule
