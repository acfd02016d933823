// The chip's address map, which runtime/soc/chip.h has too, and what its parts pass to each other.
package soc_pkg;
  // Main memory begins at 0x4000_0000 with the stack. The core caches no address from 0x8000_0000 on.
  localparam logic [31:0] RESET_VECTOR = 32'h4010_0000;
  localparam logic [15:0] WINDOWS_PAGE = 16'h8000;  // 16 register windows of 4 KiB
  localparam logic [15:0] CORE_PAGE    = 16'hf000;  // the core's own registers

  // A cache miss reads on to the end of an aligned block of this size.
  localparam int unsigned BLOCK_BYTES = 128;
  localparam int unsigned BLOCK_BITS = $clog2(BLOCK_BYTES);

  // An AXI4 burst. Each is incrementing, has the bus's full width and ID 0.
  typedef struct packed {
    logic [31:0] address;
    logic [7:0]  length;
  } burst_t;

  // One load or store of the core.
  typedef struct packed {
    logic [31:0] address;
    logic        writes;
    logic [31:0] data;
    logic [3:0]  strobe;
  } access_t;

  // A word that the firmware wrote to one of the trace port's channels.
  typedef struct packed {
    logic        valid;
    logic [4:0]  channel;
    logic [31:0] data;
  } trace_t;

  // An access that nothing answered.
  typedef struct packed {
    logic        valid;
    logic        writes;
    logic [31:0] address;
  } fault_t;
endpackage
