// Feeds an input stream with beats that lie back to back in main memory. See runtime/mapped/shell.h.
module mapped_source
  import mapped_pkg::*;
#(
    parameter int unsigned STREAM    = 0,
    parameter int unsigned BYTES     = 1,
    parameter int unsigned BUS_BYTES = 16
) (
    input  logic                   clk_i,
    input  logic                   rst_ni,
    input  watch_t                 watch_i,
    input  logic                   write_i,
    input  soc_pkg::access_t       access_i,
    output logic                   busy_o,
    output logic                   moving_o,
    output logic [40:0]            bus_o,
    input  logic [8*BUS_BYTES+2:0] bus_i,

    output logic               valid_o,
    input  logic               ready_i,
    output logic [8*BYTES-1:0] data_o
);
  localparam int unsigned BURST_BYTES = 16 * BUS_BYTES;

  logic bus_ready, bus_valid, unused_failed, expects_q;
  logic [8*BUS_BYTES-1:0] bus_data;

  assign {bus_ready, bus_valid, unused_failed, bus_data} = bus_i;
  assign moving_o = (valid_o && ready_i) || expects_q;

  /* verilator lint_off BLKSEQ */  // A model's state changes in program order, and only its ports are registers.
  bit [7:0] bytes[$];
  int unsigned start, stop, asked, arrived, left;  // The first four are addresses.

  always @(posedge clk_i) begin
    if (!rst_ni) begin
      {bus_o, valid_o, busy_o, expects_q} <= '0;
      {start, stop, asked, arrived, left} = '0;
    end else begin
      if (write_i && access_i.address[15:0] == 16'('h100 + 8 * STREAM)) start = access_i.data;
      if (write_i && access_i.address[15:0] == 16'('h104 + 8 * STREAM) && access_i.data != 0) begin
        left    = access_i.data;
        stop    = start + left * BYTES;
        asked   = start & -BUS_BYTES;
        arrived = asked;
      end

      if (bus_ready) bus_o <= '0;
      if ((!bus_o[40] || bus_ready) && asked < stop && asked - arrived + bytes.size() < IN_FLIGHT * BURST_BYTES) begin
        automatic int unsigned last = (asked | BURST_BYTES - 1) < stop ? asked | BURST_BYTES - 1 : stop - 1 | BUS_BYTES - 1;
        bus_o <= {1'b1, asked, 8'((last - asked) / BUS_BYTES)};
        asked = last + 1;
      end
      if (bus_valid) begin
        for (int lane = 0; lane < BUS_BYTES; lane++)
          if (arrived + lane >= start && arrived + lane < stop) bytes.push_back(bus_data[8*lane+:8]);
        arrived += BUS_BYTES;
      end

      if (valid_o && ready_i) left--;
      if (ready_i) valid_o <= 1'b0;
      if ((!valid_o || ready_i) && bytes.size() >= BYTES && !(watch_i.checking && watch_i.random[10+STREAM])) begin
        automatic bit [8*BYTES-1:0] data;
        for (int lane = 0; lane < BYTES; lane++) data[8*lane+:8] = bytes.pop_front();
        {valid_o, data_o} <= {1'b1, data};
      end
      busy_o    <= left != 0;
      expects_q <= asked != arrived;
    end
  end
  /* verilator lint_on BLKSEQ */
endmodule
