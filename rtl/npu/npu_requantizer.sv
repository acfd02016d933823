// Scales each lane's value, six cycles later, in one of two ways that share the multipliers.
//
// Float.        round_half_even(f32(value) * scale), bit for bit as IEEE 754 single precision does, saturating at 2 ** 17.
//               Both roundings to 24 bits are made, though no float is ever packed. Overflow and subnormals need no
//               care: they saturate, or give 0.
// Fixed point.  The low 32 bits of (value * scale + (1 << shift >> 1) + nudge) >> shift, where the scale has 31 bits. With
//               `rounds_twice_i` and a shift above 31, the nudge is 2 ** 30 with the value's sign.
//
// Everything but the values comes a cycle after `valid_i`.
module npu_requantizer #(
    parameter int unsigned LANES = 16
) (
    input logic clk_i,

    input logic                   valid_i,
    input logic [LANES-1:0][31:0] values_i,

    input logic                   is_fixed_i,
    input logic                   rounds_twice_i,
    input logic                   per_lane_i,  // whether these next two count, or the common ones
    input logic [LANES-1:0][31:0] scales_i,
    input logic [LANES-1:0][7:0]  shifts_i,
    input logic [31:0]            common_scale_i,
    input logic [5:0]             common_shift_i,

    output logic [LANES-1:0][31:0] results_o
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

  // A rounded product is from 2 ** 23 to 2 ** 24, so only these shifts give neither 2 ** 17 nor 0.
  localparam int LEAST_SHIFT = 7, MOST_SHIFT = 24;

  logic [5:1] valid_q;
  logic [5:2] is_fixed_q;
  logic [4:2] rounds_twice_q;

  always_ff @(posedge clk_i) begin
    valid_q        <= {valid_q[4:1], valid_i};
    is_fixed_q     <= {is_fixed_q[4:2], is_fixed_i};
    rounds_twice_q <= {rounds_twice_q[3:2], rounds_twice_i};
  end

  for (genvar lane = 0; lane < LANES; lane++) begin : gen_lane
    // From stage 2 on, the magnitude is the stage's integer times 2 ** -shift.
    logic negative1_q, negative2_q, negative3_q, negative4_q, negative5_q;
    logic signed [9:0] shift2_q, shift3_q, shift4_q;
    logic signed [9:0] shift5_q;  // for a float, its excess over LEAST_SHIFT
    logic [31:0] magnitude_q, value_q;
    logic [4:0] zeros_q;
    logic [30:0] scale_q;
    logic [31:0] high_high_q, high_low_q, low_high_q, low_low_q;
    logic [63:0] product_q, rounded_q;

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
        automatic logic [31:0] scale = per_lane_i ? scales_i[lane] : common_scale_i;
        automatic logic [32:0] normal = 33'(magnitude_q) << zeros_q;
        if (is_fixed_i) begin
          value_q     <= magnitude_q;
          scale_q     <= scale[30:0];
          negative2_q <= negative1_q;
          shift2_q    <= 10'(per_lane_i ? shifts_i[lane][5:0] : common_shift_i);
        end else begin
          value_q     <= 32'(25'(normal[32:8] + 25'(rounds_up(normal[8], normal[7], normal[6:0] != 0))));
          scale_q     <= 31'({1'b1, scale[22:0]});
          negative2_q <= negative1_q ^ scale[31];
          // The scale has a bias of 127 and 23 bits of fraction, and the value has just lost 8 bits.
          shift2_q    <= 10'(127 + 23 - 8) + 10'(zeros_q) - (magnitude_q != 0 ? 10'(scale[30:23]) : '0);
        end
      end

      // An FPGA's multipliers are narrower than the product and may lie far apart, so each has a cycle to itself.
      if (valid_q[2]) begin
        high_high_q <= 32'(value_q[31:16]) * 32'(scale_q[30:16]);
        high_low_q  <= 32'(value_q[31:16]) * 32'(scale_q[15:0]);
        low_high_q  <= 32'(value_q[15:0]) * 32'(scale_q[30:16]);
        low_low_q   <= 32'(value_q[15:0]) * 32'(scale_q[15:0]);
        negative3_q <= negative2_q;
        shift3_q    <= shift2_q;
      end

      if (valid_q[3]) begin
        product_q   <= {high_high_q, low_low_q} + {16'b0, high_low_q, 16'b0} + {16'b0, low_high_q, 16'b0};
        negative4_q <= negative3_q;
        shift4_q    <= shift3_q;
      end

      if (valid_q[4]) begin
        negative5_q <= negative4_q;
        if (is_fixed_q[4]) begin
          // For a negative value, this is the complement of the sum: half - (product + nudge) is ~(product + nudge - half - 1).
          automatic logic [63:0] half = 64'd1 << shift4_q[5:0] >> 1;
          automatic logic [63:0] nudge = 64'(rounds_twice_q[4] && shift4_q[5]) << 30;
          rounded_q <= product_q + nudge + (negative4_q ? ~half : half);
          shift5_q  <= shift4_q;
        end else begin
          automatic logic [47:0] normal = product_q[47] ? product_q[47:0] : product_q[47:0] << 1;
          rounded_q <= 64'(25'(25'(normal[47:24]) + 25'(rounds_up(normal[24], normal[23], normal[22:0] != 0))));
          shift5_q  <= shift4_q - (product_q[47] ? 10'(24 + LEAST_SHIFT) : 10'(23 + LEAST_SHIFT));
        end
      end

      if (valid_q[5]) begin
        if (is_fixed_q[5]) begin
          results_o[lane] <= 32'(signed'(rounded_q) >>> shift5_q[5:0]) ^ {32{negative5_q}};
        end else begin
          automatic logic [41:0] fixed = {rounded_q[24:0], 17'b0} >> shift5_q[4:0];
          automatic logic [18:0] kept = 19'(fixed[41:24]);
          automatic logic up = rounds_up(fixed[24], fixed[23], fixed[22:0] != 0);
          if (shift5_q < 0) {kept, up} = {19'(2 ** 17), 1'b0};
          if (32'(shift5_q) > MOST_SHIFT - LEAST_SHIFT) {kept, up} = '0;
          // One adder both rounds and negates: -(kept + up) is ~kept + !up.
          results_o[lane] <= 32'(signed'(19'((negative5_q ? ~kept : kept) + 19'(up != negative5_q))));
        end
      end
    end
  end

  logic unused;
  assign unused = ^shifts_i;

`ifndef SYNTHESIS
  // The module has no reset, so this starts from an initial value.
  logic float_due_q;
  initial float_due_q = 1'b0;

  always @(posedge clk_i) begin
    float_due_q <= valid_q[5] && !is_fixed_q[5];
    for (int lane = 0; lane < LANES; lane++) begin
      assert (!float_due_q || (signed'(results_o[lane]) >= -(2 ** 17) && signed'(results_o[lane]) <= 2 ** 17))
      else $error("a result did not saturate");
    end
  end
`endif
endmodule
