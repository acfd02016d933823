// A scratchpad bank made of byte-wide SRAMs, the lanes, which each take their own address.
//
// Read.   DIM bytes a cycle, from addresses that count up by 1 modulo DIM, so that no two share a lane.
//         Only the bytes in `read_mask_i` need keep that rule, and byte 0 always does. Data follows two cycles later.
//         The rule does not hold before the first reset, so the readers, which have one, assert it.
// Write.  A bus word at any alignment, already rotated onto its lanes (see npu_scratchpad).
module npu_byte_bank
  import npu_isa_pkg::*, npu_pkg::*;
#(
    parameter int unsigned DIM       = 16,
    parameter int unsigned BUS_BYTES = 16,
    parameter int unsigned BYTES     = 65536
) (
    input logic clk_i,

    input logic                      write_i,
    input offset_t                   word_i,
    input offset_t                   next_word_i,
    input logic [BUS_BYTES-1:0]      later_i,  // the bytes that belong to the next word
    input logic [BUS_BYTES-1:0]      strobe_i,
    input logic [BUS_BYTES-1:0][7:0] data_i,

    input  logic                read_i,
    input  logic [DIM-1:0]      read_mask_i,
    input  offset_t             read_addresses_i[DIM],
    output logic [DIM-1:0][7:0] read_data_o,
    output logic                out_of_range_o  // a cycle after the read
);
  localparam int unsigned LANES = larger(DIM, BUS_BYTES);
  localparam int unsigned WORDS_A_ROW = LANES / BUS_BYTES;

  typedef logic [$clog2(DIM)-1:0] element_t;
  typedef logic [$clog2(LANES)-1:0] lane_t;
  typedef logic [$clog2(BYTES/LANES)-1:0] row_t;

  logic [7:0] lane_data[LANES];

  for (genvar lane = 0; lane < LANES; lane++) begin : gen_lane
    localparam int unsigned BYTE = lane % BUS_BYTES;
    offset_t word;
    element_t element;

    assign word    = later_i[BYTE] ? next_word_i : word_i;
    assign element = element_t'(lane) - element_t'(read_addresses_i[0]);

    npu_sram #(.DEPTH(BYTES / LANES)) i_sram (
        .clk_i,
        .write_i,
        .write_strobe_i(strobe_i[BYTE] && 32'(word) % WORDS_A_ROW == lane / BUS_BYTES),
        .write_address_i(row_t'(32'(word) / WORDS_A_ROW)),
        .write_data_i(data_i[BYTE]),
        .read_i,
        .read_address_i(row_t'(32'(read_addresses_i[element]) / LANES)),
        .read_data_o(lane_data[lane])
    );
  end

  logic read_q;

  for (genvar element = 0; element < DIM; element++) begin : gen_element
    lane_t lane_q;

    always_ff @(posedge clk_i) begin
      if (read_i) lane_q <= lane_t'(read_addresses_i[element]);
      if (read_q) read_data_o[element] <= lane_data[lane_q];
    end
  end

  always_ff @(posedge clk_i) begin
    read_q <= read_i;
    out_of_range_o <= 1'b0;
    if (read_i) begin
      for (int element = 0; element < DIM; element++) begin
        if (32'(read_addresses_i[element]) >= BYTES && read_mask_i[element]) out_of_range_o <= 1'b1;
      end
    end
  end
endmodule
