// Gives round_half_even(f32(value) * scale) in each lane, bit for bit as IEEE 754 single precision does, six cycles later.
//
// Both roundings to 24 bits are made, though no float is ever packed. The result saturates at 1,024 either way,
// which any zero point leaves beyond a byte. Overflow and subnormals need no care: they saturate, or give 0.
// The scales come a cycle after their values.
module npu_requantizer #(
    parameter int unsigned LANES = 16
) (
    input logic clk_i,

    input  logic                   valid_i,
    input  logic [LANES-1:0][31:0] values_i,
    input  logic [LANES-1:0][31:0] scales_i,
    input  logic                   use_common_scale_i,
    input  logic [31:0]            common_scale_i,
    output logic [LANES-1:0][11:0] results_o
);
  // 31 for 0. No step waits for the result of the one before, as it would in a binary search.
  function automatic logic [4:0] leading_zeros(logic [31:0] value);
    logic [31:0] filled = value | 1, leading;
    for (int distance = 1; distance < 32; distance *= 2) filled |= filled >> distance;
    leading = filled & ~(filled >> 1);
    return {|(leading & 32'h0000ffff), |(leading & 32'h00ff00ff), |(leading & 32'h0f0f0f0f),
            |(leading & 32'h33333333), |(leading & 32'h55555555)};
  endfunction

  // `half` is the first bit that was dropped, and `more` tells whether any after it was set.
  function automatic logic rounds_up(logic odd, logic half, logic more);
    return half && (more || odd);
  endfunction

  // A rounded product is from 2 ** 23 to 2 ** 24, so only these shifts give neither 1,024 nor 0.
  localparam int LEAST_SHIFT = 14, MOST_SHIFT = 24;

  logic [5:1] valid_q;
  always_ff @(posedge clk_i) valid_q <= {valid_q[4:1], valid_i};

  for (genvar lane = 0; lane < LANES; lane++) begin : gen_lane
    // From stage 2 on, the magnitude is the stage's integer times 2 ** -shift.
    logic negative1_q, negative2_q, negative3_q, negative4_q, negative5_q;
    logic signed [9:0] shift2_q, shift3_q, shift4_q;
    logic signed [9:0] excess_q;  // of the shift in stage 5 over LEAST_SHIFT
    logic [31:0] magnitude_q;
    logic [4:0] zeros_q;
    logic [24:0] value_q, rounded_q;
    logic [23:0] scale_q, high_high_q, high_low_q, low_high_q, low_low_q;
    logic [47:0] product_q;

    always_ff @(posedge clk_i) begin
      if (valid_i) begin
        // The count does not wait for the negation's carry. So a power of two may move one place too far, to bit 32.
        automatic logic negative = values_i[lane][31];
        automatic logic [31:0] flipped = negative ? ~values_i[lane] : values_i[lane];
        negative1_q <= negative;
        magnitude_q <= flipped + 32'(negative);
        zeros_q     <= leading_zeros(flipped);
      end

      if (valid_q[1]) begin
        automatic logic [31:0] scale = use_common_scale_i ? common_scale_i : scales_i[lane];
        automatic logic [32:0] normal = 33'(magnitude_q) << zeros_q;
        value_q     <= normal[32:8] + 25'(rounds_up(normal[8], normal[7], normal[6:0] != 0));
        scale_q     <= {1'b1, scale[22:0]};
        negative2_q <= negative1_q ^ scale[31];
        // The scale has a bias of 127 and 23 bits of fraction, and the value has just lost 8 bits.
        shift2_q    <= 10'(127 + 23 - 8) + 10'(zeros_q) - (magnitude_q != 0 ? 10'(scale[30:23]) : '0);
      end

      // An FPGA's multipliers are narrower than the product and may lie far apart, so each has a cycle to itself.
      if (valid_q[2]) begin
        high_high_q <= 24'(value_q[24:12]) * 24'(scale_q[23:12]);
        high_low_q  <= 24'(value_q[24:12]) * 24'(scale_q[11:0]);
        low_high_q  <= 24'(value_q[11:0]) * 24'(scale_q[23:12]);
        low_low_q   <= 24'(value_q[11:0]) * 24'(scale_q[11:0]);
        negative3_q <= negative2_q;
        shift3_q    <= shift2_q;
      end

      if (valid_q[3]) begin
        product_q   <= {high_high_q, low_low_q} + {12'b0, high_low_q, 12'b0} + {12'b0, low_high_q, 12'b0};
        negative4_q <= negative3_q;
        shift4_q    <= shift3_q;
      end

      if (valid_q[4]) begin
        automatic logic [47:0] normal = product_q[47] ? product_q : product_q << 1;
        rounded_q   <= 25'(normal[47:24]) + 25'(rounds_up(normal[24], normal[23], normal[22:0] != 0));
        negative5_q <= negative4_q;
        excess_q    <= shift4_q - (product_q[47] ? 10'(24 + LEAST_SHIFT) : 10'(23 + LEAST_SHIFT));
      end

      if (valid_q[5]) begin
        automatic logic [34:0] fixed = {rounded_q, 10'b0} >> excess_q[3:0];
        automatic logic [11:0] kept = 12'(fixed[34:24]);
        automatic logic up = rounds_up(fixed[24], fixed[23], fixed[22:0] != 0);
        if (excess_q < 0) {kept, up} = {12'd1024, 1'b0};
        if (32'(excess_q) > MOST_SHIFT - LEAST_SHIFT) {kept, up} = '0;
        // One adder both rounds and negates: -(kept + up) is ~kept + !up.
        results_o[lane] <= (negative5_q ? ~kept : kept) + 12'(up != negative5_q);
      end
    end
  end

`ifndef SYNTHESIS
  // Bit n is set n cycles after `valid_i`. The module has no reset, so this starts from an initial value.
  logic [6:1] due_q;

  initial due_q = '0;

  always @(posedge clk_i) begin
    due_q <= {due_q[5:1], valid_i};
    assert (!due_q[5] || valid_q[5]) else $error("a result does not come after 6 cycles");
    for (int lane = 0; lane < LANES; lane++) begin
      assert (!due_q[6] || (signed'(results_o[lane]) >= -1024 && signed'(results_o[lane]) <= 1024))
      else $error("a result did not saturate");
    end
  end
`endif
endmodule
