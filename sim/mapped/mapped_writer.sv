// Joins the write channels of a block's AXI4 manager to the bus, and ends the run if the block breaks a rule.
//
// A burst goes to the bus once all of its data are here, so that a slow block never holds up the other managers.
// While checking, an address is taken only once data have been offered, as AXI4 allows.
module mapped_writer
  import mapped_pkg::*;
#(
    parameter string       NAMES      = "",
    parameter int unsigned DATA_BYTES = 4,
    parameter int unsigned BUS_BYTES  = 16
) (
    input  logic                    clk_i,
    input  logic                    rst_ni,
    input  watch_t                  watch_i,
    output logic                    moving_o,
    output logic [9*BUS_BYTES+42:0] bus_o,
    input  logic [3:0]              bus_i,

    input  logic                    awvalid, wvalid, wlast, bready,
    output logic                    awready, wready, bvalid,
    input  logic [63:0]             awaddr,
    input  logic [7:0]              awlen,
    input  logic [2:0]              awsize,
    input  logic [1:0]              awburst,
    input  logic [31:0]             awid,
    input  logic [8*DATA_BYTES-1:0] wdata,
    input  logic [DATA_BYTES-1:0]   wstrb,
    output logic [31:0]             bid,
    output logic [1:0]              bresp
);
  typedef struct packed {
    logic                    last;
    logic [DATA_BYTES-1:0]   strobe;
    logic [8*DATA_BYTES-1:0] data;
  } beat_t;

  typedef struct packed {
    logic        is_last;  // of its burst's pieces
    logic [31:0] address, id;
  } debt_t;

  logic bus_aw_ready, bus_w_ready, bus_b_valid, bus_failed, aw_offered, w_offered;
  logic aw_room_q, w_room_q, has_data_q, expects_q;
  logic [40:0] bus_address_q;
  logic [9*BUS_BYTES+1:0] bus_beat_q;
  request_t request, request_q;
  beat_t given, given_q;

  assign {bus_aw_ready, bus_w_ready, bus_b_valid, bus_failed} = bus_i;
  assign bus_o    = {bus_address_q, bus_beat_q};
  assign request  = '{awaddr, awlen, awsize, awburst, awid};
  assign given    = '{wlast, wstrb, wdata};
  assign bresp    = '0;
  assign moving_o = (awvalid && awready) || (wvalid && wready) || (bvalid && bready) || expects_q;

  mapped_sink #(NAMES, "aw", 7) i_aw (
      .room_i(aw_room_q && (!watch_i.checking || wvalid || has_data_q || (watch_i.probing && !awvalid))),
      .valid_i(awvalid), .ready_o(awready), .offered_o(aw_offered), .*
  );
  mapped_sink #(NAMES, "w", 8) i_w (.room_i(w_room_q), .valid_i(wvalid), .ready_o(wready), .offered_o(w_offered), .*);

  /* verilator lint_off BLKSEQ */  // A model's state changes in program order, and only its ports are registers.
  request_t bursts[$];
  beat_t beats[$];
  soc_pkg::burst_t pieces[$];
  bit [9*BUS_BYTES:0] outgoing[$];
  debt_t debts[$];
  int unsigned answers[$];
  bit [8:0] page[PAGE_BYTES];  // the oldest burst's bytes, each with its strobe
  int unsigned beat;
  bit has_last = name_of(NAMES, "wlast") != "";

  function automatic void merge(request_t burst, beat_t each);
    int unsigned first = beat_address(burst, beat), last = first | beat_bytes(burst) - 1;
    if (has_last && each.last != (beat == 32'(burst.length)))
      breach(NAMES, "wlast", watch_i.cycle, "last must be high on a burst's last beat, and on no other");
    for (int unsigned lane = 0; lane < DATA_BYTES; lane++) begin
      int unsigned at = (first & -DATA_BYTES) + lane;
      if (!each.strobe[lane]) continue;
      if (at < first || at > last)
        breach(NAMES, "wstrb", watch_i.cycle, "strobes must mark only the bytes that the beat's address and size select");
      page[at%PAGE_BYTES] = {1'b1, each.data[8*lane+:8]};
    end
  endfunction

  function automatic void send(request_t burst);
    int unsigned count = bus_beats(burst, BUS_BYTES), at = (span_start(burst) & -BUS_BYTES) % PAGE_BYTES;
    for (int unsigned done = 0; done < count; done++) begin
      bit [BUS_BYTES-1:0] strobe;
      bit [8*BUS_BYTES-1:0] data;
      for (int lane = 0; lane < BUS_BYTES; lane++) begin
        {strobe[lane], data[8*lane+:8]} = page[at];
        page[at] = '0;
        at++;
      end
      outgoing.push_back({done + 1 == count || (done + 1) % LONGEST_BURST == 0, strobe, data});
      if (done % LONGEST_BURST == 0) begin
        pieces.push_back(piece(burst, BUS_BYTES, done));
        debts.push_back({count - done <= LONGEST_BURST, burst.address[31:0], burst.id});
      end
    end
  endfunction

  function automatic void check();
    if (aw_offered && awvalid) check_held(NAMES, "aw", watch_i.cycle, request, request_q);
    if (w_offered && wvalid) begin
      if (wdata != given_q.data) changed(NAMES, "wdata", watch_i.cycle);
      if (wstrb != given_q.strobe) changed(NAMES, "wstrb", watch_i.cycle);
      if (wlast != given_q.last) changed(NAMES, "wlast", watch_i.cycle);
    end
    if (awvalid && awready) check_burst(NAMES, "aw", watch_i.cycle, request, DATA_BYTES);
    if (watch_i.overdue) begin
      if (bursts.size() != 0) breach(NAMES, "wvalid", watch_i.cycle, "a burst must have as many beats as its length says");
      if (beats.size() != 0) breach(NAMES, "awvalid", watch_i.cycle, "all write data must have an address");
      if (awvalid && aw_room_q)
        breach(NAMES, "wvalid", watch_i.cycle, {"valid must not wait for ready, and it waited for ", name_of(NAMES, "awready")});
    end
  endfunction

  always @(posedge clk_i) begin
    {request_q, given_q} <= {request, given};
    if (!rst_ni) begin
      {bus_address_q, bus_beat_q, bvalid, has_data_q, expects_q} <= '0;
      {aw_room_q, w_room_q} <= '1;
      beat = 0;
    end else begin
      check();
      if (awvalid && awready) bursts.push_back(request);
      if (wvalid && wready) beats.push_back(given);
      while (bursts.size() != 0 && beats.size() != 0) begin
        automatic request_t burst = bursts[0];
        automatic beat_t oldest = beats.pop_front();
        merge(burst, oldest);
        beat++;
        if (beat > 32'(burst.length)) begin
          send(burst);
          void'(bursts.pop_front());
          beat = 0;
        end
      end

      if (bus_address_q[40] && bus_aw_ready) void'(pieces.pop_front());
      if (bus_beat_q[9*BUS_BYTES+1] && bus_w_ready) void'(outgoing.pop_front());
      bus_address_q <= pieces.size() != 0 ? {1'b1, pieces[0]} : '0;
      bus_beat_q    <= outgoing.size() != 0 ? {1'b1, outgoing[0]} : '0;
      if (bus_b_valid) begin
        automatic debt_t debt = debts.pop_front();
        if (bus_failed) breach(NAMES, "awaddr", watch_i.cycle, $sformatf("an address must lie in main memory (0x%0x)", debt.address));
        if (debt.is_last) answers.push_back(debt.id);
      end

      if (bready) bvalid <= 1'b0;
      if ((!bvalid || bready) && answers.size() != 0 && !(watch_i.checking && watch_i.random[9])) begin
        {bvalid, bid} <= {1'b1, answers[0]};
        void'(answers.pop_front());
      end
      aw_room_q  <= bursts.size() + debts.size() + answers.size() < IN_FLIGHT;
      w_room_q   <= beats.size() < LONGEST_BURST;
      has_data_q <= beats.size() != 0;
      expects_q  <= debts.size() != 0;
    end
  end
  /* verilator lint_on BLKSEQ */
endmodule
