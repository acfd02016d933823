// For any region, npu_burst_splitter's bursts keep AXI's rules, and cover each row from its first byte to its last.
module splitter_proof
  import npu_isa_pkg::*, npu_pkg::*;
#(
    parameter int unsigned BUS_BYTES = 16
) (
    input logic   clk_i,
    input logic   rst_ni,
    input logic   start_i,
    input region_t region_i,
    input logic   ready_i
);
  logic valid;
  burst_t burst;

  npu_burst_splitter #(.BUS_BYTES(BUS_BYTES)) i_splitter (.*, .valid_o(valid), .burst_o(burst));

  logic waited_q, continues_q, begins_q;
  burst_t previous_q;
  count_t rows_q, row_q, plane_q;
  offset_t bytes_q, left_q;  // of a row

  always_ff @(posedge clk_i) begin
    previous_q  <= burst;
    waited_q    <= rst_ni && valid && !ready_i;
    continues_q <= rst_ni && valid && ready_i && !burst.ends_row;
    begins_q    <= rst_ni && (start_i || (valid && ready_i && burst.ends_row && !burst.ends_region));
    if (start_i) {rows_q, row_q, plane_q} <= {region_i.rows, region_i.rows, region_i.planes};
    else if (valid && ready_i && burst.ends_plane) {row_q, plane_q} <= {rows_q, plane_q - 1'b1};
    else if (valid && ready_i && burst.ends_row) row_q <= row_q - 1'b1;
    if (start_i) {bytes_q, left_q} <= {2{region_i.bytes}};
    else if (valid && ready_i) left_q <= burst.ends_row ? bytes_q : left_q - 24'(burst.bytes);
  end

  logic [13:0] first, last;  // the burst's bytes, from the start of its page

  assign first = 14'(burst.address % 4096);
  assign last  = first + 14'(burst.bytes) - 1'b1;

  localparam int unsigned SPAN = BUS_BYTES * BURST_BEATS;

  always_comb begin
    assume (!start_i || (!valid && !is_empty(region_i.planes, region_i.rows, region_i.bytes)));

    if (waited_q) assert (valid && burst == previous_q);
    if (continues_q) assert (valid && burst.address == previous_q.address + 32'(previous_q.bytes));
    if (begins_q) assert (valid && burst.address == i_splitter.row_q);
    if (valid) begin
      assert (burst.bytes != 0 && last < 4096);
      assert (last / BUS_BYTES - first / BUS_BYTES == 32'(burst.length));
      assert (24'(burst.bytes) <= left_q && burst.ends_row == (24'(burst.bytes) == left_q));
      assert (burst.ends_plane == (burst.ends_row && row_q == 1));
      assert (burst.ends_region == (burst.ends_plane && plane_q == 1));

      // What makes those inductive.
      assert (i_splitter.row_count_q == rows_q && i_splitter.extent_q == bytes_q - 1'b1 && bytes_q != 0);
      assert (i_splitter.rows_q == first_of(row_q) && i_splitter.planes_q == first_of(plane_q));
      assert (32'(i_splitter.reach_q.last) == burst.address % SPAN + 32'(left_q) - 1);
      assert (i_splitter.reach_q.is_near == 32'(i_splitter.reach_q.last) < SPAN);
    end
  end
endmodule
