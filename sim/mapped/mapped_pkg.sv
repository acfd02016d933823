// What the parts around a memory-mapped block share. They are models for simulation, and are not synthesizable.
//
// Each part has a parameter NAMES, such as " block=blur araddr=M_ARADDR ", that gives its messages the user's names.
// Towards the bus, a reader has {valid, burst} and gets {ready, valid, failed, data}. A writer has
// {valid, burst, data valid, last, strobe, data} and gets {ready, data ready, valid, failed}.
package mapped_pkg;
  typedef struct packed {
    logic        checking;  // The ports pause at random, and raise ready only after they have seen valid.
    logic        probing;   // The block has long stood still, so ready rises after all, in case it waits for that.
    logic        overdue;   // That has not helped.
    logic [63:0] cycle;
    logic [31:0] random;
  } watch_t;

  localparam int unsigned PROBE_CYCLES = 32;
  localparam int unsigned IN_FLIGHT = 16;  // bursts of one manager, in each direction
  localparam int unsigned PAGE_BYTES = 4096, LONGEST_BURST = 256;
  localparam logic [1:0] FIXED = 0, INCR = 1, WRAP = 2;

  // A burst as the block asks for it.
  typedef struct packed {
    logic [63:0] address;
    logic [7:0]  length;
    logic [2:0]  size;
    logic [1:0]  kind;
    logic [31:0] id;
  } request_t;

  // Empty if the block lacks the signal.
  function automatic string name_of(string names, string signal);
    /* verilator no_inline_task */
    string key = {" ", signal, "="};
    int start = -1;
    for (int at = 0; at < names.len(); at++) begin
      if (start < 0 && names.substr(at, at + key.len() - 1) == key) start = at + key.len();
      else if (start >= 0 && names[at] == " ") return names.substr(start, at - 1);
    end
    return "";
  endfunction

  function automatic void fail(string names, string message);
    /* verilator no_inline_task */
    $fatal(1, "%s: %s", name_of(names, "block"), message);
  endfunction

  function automatic void breach(string names, string signal, longint unsigned cycle, string rule);
    /* verilator no_inline_task */
    fail(names, $sformatf("%s breaks a rule in cycle %0d: %s", name_of(names, signal), cycle, rule));
  endfunction

  function automatic void changed(string names, string signal, longint unsigned cycle);
    breach(names, signal, cycle, "an offered beat must hold until it is taken");
  endfunction

  function automatic int unsigned beat_bytes(request_t burst);
    return 1 << burst.size;
  endfunction

  function automatic int unsigned span_bytes(request_t burst);
    return burst.kind == FIXED ? beat_bytes(burst) : (32'(burst.length) + 1) << burst.size;
  endfunction

  // The lowest address of the burst's beats, rounded down to a whole beat.
  function automatic int unsigned span_start(request_t burst);
    return burst.address[31:0] & -(burst.kind == WRAP ? span_bytes(burst) : beat_bytes(burst));
  endfunction

  function automatic int unsigned beat_address(request_t burst, int unsigned beat);
    int unsigned offset = (burst.address[31:0] & -beat_bytes(burst)) - span_start(burst) + (beat << burst.size);
    return beat == 0 || burst.kind == FIXED ? burst.address[31:0] : span_start(burst) + offset % span_bytes(burst);
  endfunction

  // How many of the bus's beats cover the burst.
  function automatic int unsigned bus_beats(request_t burst, int unsigned bus_bytes);
    return (span_start(burst) % bus_bytes + span_bytes(burst) + bus_bytes - 1) / bus_bytes;
  endfunction

  // The bus's burst that begins `done` beats into those.
  function automatic soc_pkg::burst_t piece(request_t burst, int unsigned bus_bytes, int unsigned done);
    int unsigned left = bus_beats(burst, bus_bytes) - done;
    return {(span_start(burst) & -bus_bytes) + done * bus_bytes, 8'((left < LONGEST_BURST ? left : LONGEST_BURST) - 1)};
  endfunction

  // `channel` is "ar" or "aw".
  function automatic void check_burst(string names, string channel, longint unsigned cycle, request_t burst, int unsigned data_bytes);
    string signal = "", rule = "";
    if (burst.kind > WRAP) begin
      signal = "burst"; rule = "a burst must be FIXED, INCR or WRAP";
    end else if (beat_bytes(burst) > data_bytes) begin
      signal = "size"; rule = "a beat must be no wider than the port";
    end else if (burst.kind == FIXED && burst.length > 15) begin
      signal = "len"; rule = "a FIXED burst must have at most 16 beats";
    end else if (burst.kind == WRAP && !(burst.length inside {1, 3, 7, 15})) begin
      signal = "len"; rule = "a WRAP burst must have 2, 4, 8 or 16 beats";
    end else if (burst.kind == WRAP && burst.address[31:0] % beat_bytes(burst) != 0) begin
      signal = "addr"; rule = "a WRAP burst must begin at a multiple of its beat's size";
    end else if (span_start(burst) % PAGE_BYTES + span_bytes(burst) > PAGE_BYTES) begin
      signal = "addr"; rule = "a burst must not cross a multiple of 4 KiB";
    end else if (burst.address[63:32] != 0) begin
      signal = "addr"; rule = "an address must lie in main memory";
    end
    if (signal != "") breach(names, {channel, signal}, cycle, $sformatf("%s (%0d beats at 0x%0x)", rule, burst.length + 1, burst.address));
  endfunction

  function automatic void check_held(string names, string channel, longint unsigned cycle, request_t burst, request_t offered);
    if (burst.address != offered.address) changed(names, {channel, "addr"}, cycle);
    if (burst.length != offered.length) changed(names, {channel, "len"}, cycle);
    if (burst.size != offered.size) changed(names, {channel, "size"}, cycle);
    if (burst.kind != offered.kind) changed(names, {channel, "burst"}, cycle);
    if (burst.id != offered.id) changed(names, {channel, "id"}, cycle);
  endfunction
endpackage
