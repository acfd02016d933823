// Carries the core's accesses, one at a time, to AXI4-Lite subordinates with a window of 4 KiB each.
//
// The address, data and strobes go to all of them, past this module, and `bready` and `rready` are always high.
// An access fails if it is in no window, or if its subordinate answers with an error.
module soc_register_bus
  import soc_pkg::*;
#(
    parameter int unsigned WINDOWS = 1
) (
    input logic clk_i,
    input logic rst_ni,

    input  logic        valid_i,  // held until `ack_o`
    input  logic        writes_i,
    input  logic [19:0] page_i,
    output logic        ack_o, failed_o,
    output logic [31:0] data_o,

    output logic [WINDOWS-1:0]       aw_valid_o, w_valid_o, ar_valid_o,
    input  logic [WINDOWS-1:0]       aw_ready_i, w_ready_i, ar_ready_i, b_valid_i, r_valid_i, b_failed_i, r_failed_i,
    input  logic [WINDOWS-1:0][31:0] r_data_i
);
  if (WINDOWS < 1 || WINDOWS > 16) begin : gen_check_windows
    $error("soc_register_bus: there must be from 1 to 16 WINDOWS");
  end

  logic [WINDOWS-1:0] selected;
  logic started_q;

  assign selected = WINDOWS'(page_i[19:4] == WINDOWS_PAGE) << page_i[3:0];

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      {started_q, ack_o, aw_valid_o, w_valid_o, ar_valid_o} <= '0;
    end else if (ack_o) begin
      {started_q, ack_o} <= '0;
    end else if (started_q) begin
      aw_valid_o <= aw_valid_o & ~aw_ready_i;
      w_valid_o  <= w_valid_o & ~w_ready_i;
      ar_valid_o <= ar_valid_o & ~ar_ready_i;
      ack_o      <= (b_valid_i | r_valid_i) != '0 || selected == '0;
      failed_o   <= (b_valid_i & b_failed_i | r_valid_i & r_failed_i) != '0 || selected == '0;
      for (int window = 0; window < WINDOWS; window++) if (r_valid_i[window]) data_o <= r_data_i[window];
    end else if (valid_i) begin
      started_q <= 1'b1;
      if (writes_i) {aw_valid_o, w_valid_o} <= {2{selected}};
      else ar_valid_o <= selected;
    end
  end
endmodule
