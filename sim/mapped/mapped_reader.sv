// Joins the read channels of a block's AXI4 manager to the bus, and ends the run if the block breaks a rule.
//
// Each burst, of any kind and width, becomes the bus's bursts that cover it. They are answered in order, and two
// cycles later than main memory alone would answer.
module mapped_reader
  import mapped_pkg::*;
#(
    parameter string       NAMES      = "",
    parameter int unsigned DATA_BYTES = 4,
    parameter int unsigned BUS_BYTES  = 16
) (
    input  logic                   clk_i,
    input  logic                   rst_ni,
    input  watch_t                 watch_i,
    output logic                   moving_o,
    output logic [40:0]            bus_o,
    input  logic [8*BUS_BYTES+2:0] bus_i,

    input  logic                    arvalid, rready,
    output logic                    arready, rvalid, rlast,
    input  logic [63:0]             araddr,
    input  logic [7:0]              arlen,
    input  logic [2:0]              arsize,
    input  logic [1:0]              arburst,
    input  logic [31:0]             arid,
    output logic [31:0]             rid,
    output logic [1:0]              rresp,
    output logic [8*DATA_BYTES-1:0] rdata
);
  logic bus_ready, bus_valid, bus_failed, room_q, offered, expects_q;
  logic [8*BUS_BYTES-1:0] bus_data;
  request_t request, request_q;

  assign {bus_ready, bus_valid, bus_failed, bus_data} = bus_i;
  assign request  = '{araddr, arlen, arsize, arburst, arid};
  assign rresp    = '0;
  assign moving_o = (arvalid && arready) || (rvalid && rready) || expects_q;

  mapped_sink #(NAMES, "ar", 5) i_ar (.room_i(room_q), .valid_i(arvalid), .ready_o(arready), .offered_o(offered), .*);

  /* verilator lint_off BLKSEQ */  // A model's state changes in program order, and only its ports are registers.
  request_t bursts[$];
  soc_pkg::burst_t pieces[$];
  bit [8:0] bytes[$];  // from the first bus beat of the oldest burst on, each with whether it failed
  int unsigned beat, expected;

  function automatic void take();
    check_burst(NAMES, "ar", watch_i.cycle, request, DATA_BYTES);
    bursts.push_back(request);
    expected += bus_beats(request, BUS_BYTES);
    for (int unsigned done = 0; done < bus_beats(request, BUS_BYTES); done += LONGEST_BURST)
      pieces.push_back(piece(request, BUS_BYTES, done));
  endfunction

  always @(posedge clk_i) begin
    request_q <= request;
    if (!rst_ni) begin
      {bus_o, rvalid, expects_q, room_q} <= 1;
      {beat, expected} = '0;
    end else begin
      if (offered && arvalid) check_held(NAMES, "ar", watch_i.cycle, request, request_q);
      if (arvalid && arready) take();
      if (bus_o[40] && bus_ready) void'(pieces.pop_front());
      bus_o <= pieces.size() != 0 ? {1'b1, pieces[0]} : '0;
      if (bus_valid) begin
        for (int lane = 0; lane < BUS_BYTES; lane++) bytes.push_back({bus_failed, bus_data[8*lane+:8]});
        expected--;
      end

      if (rready) rvalid <= 1'b0;
      if ((!rvalid || rready) && bursts.size() != 0 && !(watch_i.checking && watch_i.random[6])) begin
        automatic request_t burst = bursts[0];
        automatic int unsigned base = span_start(burst) & -BUS_BYTES, first = beat_address(burst, beat);
        automatic int unsigned last = first | beat_bytes(burst) - 1;
        automatic bit [8*DATA_BYTES-1:0] data = '0;
        if (last - base < bytes.size()) begin
          for (int unsigned at = first - base; at <= last - base; at++) begin
            if (bytes[at][8]) breach(NAMES, "araddr", watch_i.cycle, $sformatf("an address must lie in main memory (0x%0x)", first));
            data[8*((base+at)%DATA_BYTES)+:8] = bytes[at][7:0];
          end
          {rvalid, rlast, rid, rdata} <= {1'b1, beat == 32'(burst.length), burst.id, data};
          beat++;
          if (beat > 32'(burst.length)) begin
            repeat (bus_beats(burst, BUS_BYTES) * BUS_BYTES) void'(bytes.pop_front());
            void'(bursts.pop_front());
            beat = 0;
          end
        end
      end
      room_q    <= bursts.size() < IN_FLIGHT;
      expects_q <= expected != 0;
    end
  end
  /* verilator lint_on BLKSEQ */
endmodule
