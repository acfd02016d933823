// Turns a line of operands, one for each column of the array, into a diagonal wavefront.
//
// Lane i is delayed by DELAY + i cycles. It gives 0 for each cycle without `valid_i`, and after a reset.
// While the skew is empty its registers stand still, so it costs neither power nor simulation time.
module systolic_line_skew #(
    parameter int unsigned LANES = 8,
    parameter int unsigned WIDTH = 8,
    parameter int unsigned DELAY = 1   // at least 1
) (
    input  logic                        clk_i,
    input  logic                        rst_ni,
    input  logic                        valid_i,
    input  logic [LANES-1:0][WIDTH-1:0] line_i,
    output logic [WIDTH-1:0]            lanes_o[LANES]
);
  localparam int unsigned STAGES = DELAY + LANES - 1;

  logic [STAGES-1:1] valid_q;
  logic [STAGES-1:0] valid;
  logic holds_q, moves;

  assign valid = {valid_q, valid_i};
  assign moves = valid_i || holds_q || !rst_ni;

  always_ff @(posedge clk_i) begin
    valid_q <= rst_ni ? valid[STAGES-2:0] : '0;
    holds_q <= rst_ni && valid != '0;
  end

  // As in systolic_skew, synthesis keeps only the lanes that have yet to leave.
  for (genvar delay = 0; delay < STAGES; delay++) begin : gen_stage
    /* verilator lint_off UNUSEDSIGNAL */  // The last stage is read for one lane only.
    logic [LANES-1:0][WIDTH-1:0] line;
    /* verilator lint_on UNUSEDSIGNAL */

    if (delay == 0) begin : gen_direct
      assign line = line_i;
    end else begin : gen_delayed
      always_ff @(posedge clk_i) if (moves) line <= gen_stage[delay-1].line;
    end
  end

  for (genvar lane = 0; lane < LANES; lane++) begin : gen_lane
    localparam int unsigned STAGE = DELAY + lane - 1;
    logic [WIDTH-1:0] lane_q;

    always_ff @(posedge clk_i) if (moves) lane_q <= rst_ni && valid[STAGE] ? gen_stage[STAGE].line[lane] : '0;
    assign lanes_o[lane] = lane_q;
  end
endmodule
