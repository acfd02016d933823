// The load engine: turns a command into read bursts, each with its place in the scratchpad.
//
// It is ready for the next command once the last burst is asked for, so bursts of several commands can be in flight.
module npu_load
  import npu_isa_pkg::*, npu_pkg::*;
#(
    parameter int unsigned BUS_BYTES        = 16,
    parameter int unsigned SCRATCHPAD_BYTES = 262144
) (
    input logic clk_i,
    input logic rst_ni,

    input  logic          valid_i,
    output logic          ready_o,
    input  load_command_t command_i,

    output logic         burst_valid_o,
    input  logic         burst_ready_i,
    output burst_t       burst_o,
    output destination_t destination_o,

    output error_e error_o
);
  logic starts, legal, advances;

  assign ready_o  = !burst_valid_o;
  assign starts   = valid_i && ready_o;
  assign advances = burst_valid_o && burst_ready_i;
  assign legal    = command_i.header.opcode == OP_LOAD && 32'(command_i.header.flags) < BANKS &&
      !is_empty(command_i.region.planes, command_i.region.rows, command_i.region.bytes);

  npu_burst_splitter #(.BUS_BYTES(BUS_BYTES)) i_splitter (
      .clk_i, .rst_ni,
      .start_i(starts && legal), .region_i(command_i.region),
      .valid_o(burst_valid_o), .ready_i(burst_ready_i), .burst_o
  );

  bank_e bank_q;
  offset_t offset_q, row_q, plane_q, row_pitch_q, plane_pitch_q;
  logic [24:0] burst_end;

  assign burst_end = 25'(offset_q) + 25'(burst_o.bytes);
  assign destination_o = '{
          engine: NO_ENGINE,
          bank: bank_q,
          offset: offset_q - offset_t'(burst_o.address % BUS_BYTES),
          ends_command: burst_o.ends_region
      };

  always_ff @(posedge clk_i) begin
    if (starts) begin
      bank_q                     <= bank_e'(command_i.header.flags[2:0]);
      {offset_q, row_q, plane_q} <= {3{command_i.offset}};
      row_pitch_q                <= command_i.row_pitch;
      plane_pitch_q              <= command_i.plane_pitch;
    end else if (advances) begin
      if (burst_o.ends_plane) {offset_q, row_q, plane_q} <= {3{plane_q + plane_pitch_q}};
      else if (burst_o.ends_row) {offset_q, row_q} <= {2{row_q + row_pitch_q}};
      else offset_q <= offset_t'(burst_end);
    end
  end

  // A burst's range is checked in the next cycle. No command can have changed the bank by then.
  logic advanced_q;
  logic [24:0] burst_end_q;

  always_ff @(posedge clk_i) begin
    advanced_q <= rst_ni && advances;
    if (advances) burst_end_q <= burst_end;

    error_o <= NO_ERROR;
    if (rst_ni && starts && !legal) error_o <= BAD_COMMAND;
    if (rst_ni && advanced_q && 32'(burst_end_q) > bank_bytes(SCRATCHPAD_BYTES, bank_q)) error_o <= OUT_OF_RANGE;
  end

  logic unused;
  assign unused = ^command_i;

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      if ($past(rst_ni && burst_valid_o && !burst_ready_i)) begin
        assert (burst_valid_o && destination_o == $past(destination_o))
        else $error("a burst's destination changed before it was taken");
      end
      assert (!advanced_q || bank_q == $past(bank_q))
      else $error("the bank changed before a burst's range was checked");
    end
  end
`endif
endmodule
