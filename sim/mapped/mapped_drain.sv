// Stores an output stream's beats back to back in main memory. See runtime/mapped/shell.h.
module mapped_drain
  import mapped_pkg::*;
#(
    parameter int unsigned STREAM    = 0,
    parameter int unsigned BYTES     = 1,
    parameter int unsigned BUS_BYTES = 16
) (
    input  logic                    clk_i,
    input  logic                    rst_ni,
    input  watch_t                  watch_i,
    input  logic                    write_i,
    input  soc_pkg::access_t        access_i,
    output logic                    busy_o,
    output logic                    moving_o,
    output logic [9*BUS_BYTES+42:0] bus_o,
    input  logic [3:0]              bus_i,

    input  logic               valid_i,
    output logic               ready_o,
    output logic               final_o,  // It wants exactly one more beat.
    input  logic [8*BYTES-1:0] data_i
);
  localparam int unsigned BURST_BYTES = 16 * BUS_BYTES;

  logic bus_aw_ready, bus_w_ready, bus_b_valid, unused_failed, expects_q;
  logic [40:0] bus_address_q;
  logic [9*BUS_BYTES+1:0] bus_beat_q;

  assign {bus_aw_ready, bus_w_ready, bus_b_valid, unused_failed} = bus_i;
  assign bus_o    = {bus_address_q, bus_beat_q};
  assign moving_o = (valid_i && ready_o) || expects_q;

  /* verilator lint_off BLKSEQ */  // A model's state changes in program order, and only its ports are registers.
  bit [7:0] bytes[$];
  bit [9*BUS_BYTES:0] outgoing[$];
  int unsigned address, left, unanswered;

  function automatic void gather(int unsigned stop);
    for (int unsigned at = address & -BUS_BYTES; at < stop; at += BUS_BYTES) begin
      bit [BUS_BYTES-1:0] strobe = '0;
      bit [8*BUS_BYTES-1:0] data = '0;
      for (int lane = 0; lane < BUS_BYTES; lane++) begin
        strobe[lane] = at + lane >= address && at + lane < stop;
        if (strobe[lane]) data[8*lane+:8] = bytes.pop_front();
      end
      outgoing.push_back({at + BUS_BYTES >= stop, strobe, data});
    end
  endfunction

  always @(posedge clk_i) begin
    if (!rst_ni) begin
      {bus_address_q, bus_beat_q, ready_o, final_o, busy_o, expects_q} <= '0;
      {address, left, unanswered} = '0;
    end else begin
      if (write_i && access_i.address[15:0] == 16'('h100 + 8 * STREAM)) address = access_i.data;
      if (write_i && access_i.address[15:0] == 16'('h104 + 8 * STREAM)) left = access_i.data;
      if (valid_i && ready_o) begin
        for (int lane = 0; lane < BYTES; lane++) bytes.push_back(data_i[8*lane+:8]);
        left--;
      end

      if (bus_aw_ready) bus_address_q <= '0;
      if ((!bus_address_q[40] || bus_aw_ready) && bytes.size() != 0) begin
        automatic int unsigned room = BURST_BYTES - address % BURST_BYTES;
        automatic int unsigned stop = address + (bytes.size() < room ? bytes.size() : room);
        if (stop % BURST_BYTES == 0 || left == 0) begin
          bus_address_q <= {1'b1, address & -BUS_BYTES, 8'((stop - 1) / BUS_BYTES - address / BUS_BYTES)};
          gather(stop);
          address = stop;
          unanswered++;
        end
      end
      if (bus_beat_q[9*BUS_BYTES+1] && bus_w_ready) void'(outgoing.pop_front());
      bus_beat_q <= outgoing.size() != 0 ? {1'b1, outgoing[0]} : '0;
      if (bus_b_valid) unanswered--;

      ready_o   <= left != 0 && bytes.size() < 2 * BURST_BYTES && !(watch_i.checking && watch_i.random[10+STREAM]);
      final_o   <= left == 1;
      busy_o    <= left != 0 || bytes.size() != 0 || unanswered != 0;
      expects_q <= unanswered != 0;
    end
  end
  /* verilator lint_on BLKSEQ */
endmodule
