// Walks one axis of the result, and gives the source's pixel at or before each one, and the next pixel's weight.
module resize_axis (
    input  logic        clk_i,
    input  logic        restart_i,
    input  logic        advance_i,
    input  logic [15:0] source_last_i, result_last_i,
    input  logic [31:0] step_i,
    output logic [15:0] first_o,
    output logic        has_second_o,
    output logic [7:0]  weight_o,  // in 256ths
    output logic        is_last_o
);
  logic [15:0] index_q;
  logic [31:0] position_q;  // of the pixel's centre; it is negative before the source's first centre

  assign {first_o, weight_o} = position_q[31] ? '0 : position_q[31:8];
  assign has_second_o        = first_o < source_last_i;
  assign is_last_o           = index_q == result_last_i;

  always_ff @(posedge clk_i) begin
    if (restart_i) {index_q, position_q} <= {16'd0, (step_i >> 1) - 32'h8000};
    else if (advance_i) {index_q, position_q} <= {index_q + 1'b1, position_q + step_i};
  end
endmodule
