// What a board adds to the chip's address map, and its registers. runtime/board/registers.h has the same numbers.
package board_pkg;
  localparam logic [31:0] ROM_ADDRESS    = 32'h1000_0000;
  localparam logic [31:0] MEMORY_ADDRESS = 32'h4000_0000;
  localparam int unsigned ROM_BITS       = 12;  // of a byte's address
  localparam int unsigned FRAME_BITS     = 11;  // likewise; the received frame is the upper half of the I/O window
  localparam int unsigned LOG_BITS       = 12;  // of an entry's number

  // The words of the I/O window.
  typedef enum logic [4:0] {
    RECEIVED,       // reads the bytes of a good frame, or 0; a write frees the buffer for the next
    TRANSMIT,       // reads whether a byte is going out; a write sends one
    DIVISOR,        // the cycles of a bit, at least 2
    SDRAM,          // an `sdram_control_t`
    LAST_RUN,       // for the boot ROM to keep a number in, through a restart
    RUNNING,        // 1 while the program runs and its cycles count
    ENTRY,          // the address of the function whose first call is logged
    LIMIT,          // the program is stopped after so many times 65,536 cycles
    CAUSE,          // a `cause_e`
    FAULT_ADDRESS,
    PC,             // of the program's last retired instruction
    LOG_COUNT,      // a write empties the log
    LOG_INDEX,      // which entry the words from LOG_ENTRY on show
    LOG_ENTRY = 16
  } register_e;

  // Why the monitor stopped the program and restarted the core.
  typedef enum logic [2:0] {NO_CAUSE, LOAD_FAILED, STORE_FAILED, SPINS, NEVER_WAKES, AT_LIMIT} cause_e;

  // The boot ROM drives the SDRAM's pins with this until it sets `enable`, which hands them to the controller.
  typedef struct packed {
    logic        enable, cke;
    logic        ras, cas, we;  // active high, for the one cycle after the write
    logic [12:0] address;
  } sdram_control_t;

  // A cycle in which something happened. The three counters are as they were before it.
  typedef struct packed {
    logic [11:0] since_retired;  // cycles since the instruction before retired
    logic        lost;           // the log has been too full for some entries
    logic        npu_works, npu_restarted, returned, entered, traced;
    logic [4:0]  channel;
    logic [31:0] npu_cycles, instructions, cycles, data;
  } log_entry_t;
endpackage
