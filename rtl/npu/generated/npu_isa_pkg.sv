// The npu's instruction set. Do not edit: `make generate` writes this file from systolab/isa.
//
// A struct's first field has its highest bits, so the fields stand in the opposite order to those in C.
/* verilator lint_save */
/* verilator lint_off UNUSEDPARAM */
package npu_isa_pkg;
  localparam int unsigned SLOT_BYTES = 64;  // A ring is made of slots of this size. A command takes one, and perhaps an extension slot before it.
  localparam int unsigned RING_SLOTS = 1024;  // Each engine's ring of commands in main memory has this many slots.
  localparam int unsigned MARKS_HELD = 4;  // The hardware keeps the counters at this many marks, until the driver collects them.
  localparam int unsigned BATCH_COMMANDS = 200;  // The driver puts a mark after this many commands, as it does between two operations.
  localparam int unsigned BURST_BEATS = 16;  // No AXI burst is longer.
  localparam int unsigned ACCUMULATOR_BANKS = 4;  // The accumulators are this many SRAMs, each with a range of consecutive addresses.
  localparam int unsigned BANK_CYCLES = 2;  // A bank's data follows its read by this many cycles.
  localparam int unsigned SLOT_BITS = 512;
  localparam int unsigned COMMAND_BITS = 512;  // of the longest

  typedef logic [15:0] count_t;  // also a coordinate, a vector's address and a number of completed commands
  typedef logic [23:0] offset_t;  // a byte in a bank
  typedef logic signed [9:0] level_t;  // holds any i8 or u8, and the difference of two

  // ---- The machine ----

  localparam int unsigned ENGINES = 3;
  typedef enum logic [1:0] {
    LOAD = 0,
    COMPUTE = 1,
    STORE = 2,
    NO_ENGINE
  } engine_e;

  localparam int unsigned BANKS = 5;
  typedef enum logic [2:0] {
    INPUTS = 0,  // feature maps, or the left matrix of a product
    WEIGHTS = 1,  // filters or the right matrix, and their zero points
    BIASES = 2,  // i32 biases, or the initial values of a result
    SCALES = 3,  // f32 scales
    RESIDUALS = 4  // the second operand of an add
  } bank_e;

  function automatic int unsigned bank_bytes(int unsigned scratchpad_bytes, bank_e bank);
    case (bank)
      INPUTS: return scratchpad_bytes / 2;
      WEIGHTS: return scratchpad_bytes / 4;
      BIASES: return scratchpad_bytes / 8;
      SCALES: return scratchpad_bytes / 16;
      RESIDUALS: return scratchpad_bytes / 16;
      default: return 0;
    endcase
  endfunction

  localparam int unsigned COUNTERS = 7;
  typedef enum logic [2:0] {
    BUSY = 0,  // cycles in which a pixel enters the array
    WAIT_LOADS = 1,  // cycles in which the next compute command waits for a load
    WAIT_STORES = 2,  // cycles in which it waits for a store and for no load, or in which the last results are on their way out
    WAIT_WEIGHTS = 3,  // cycles in which no pixel enters because a tile of weights is on its way from the scratchpad
    WAIT_COMMANDS = 4,  // cycles in which there is no compute command
    BYTES_READ = 5,  // bytes that loads read, in whole beats
    BYTES_WRITTEN = 6  // bytes that stores write, in whole beats
  } counter_e;

  // The engine that saves a counter when it passes a mark.
  function automatic engine_e saved_by(counter_e counter);
    case (counter)
      BUSY: return COMPUTE;
      WAIT_LOADS: return COMPUTE;
      WAIT_STORES: return COMPUTE;
      WAIT_WEIGHTS: return COMPUTE;
      WAIT_COMMANDS: return COMPUTE;
      BYTES_READ: return LOAD;
      BYTES_WRITTEN: return STORE;
      default: return NO_ENGINE;
    endcase
  endfunction

  typedef enum logic [2:0] {
    NO_ERROR = 0,
    BAD_COMMAND = 1,  // an opcode that is not this engine's, a count of zero, a pitch or an address that is not aligned as it must be, a step without one that it needs, or a store whose region of memory differs in size from its results
    OUT_OF_RANGE = 2,  // an access beyond the end of a bank or of the accumulators
    READ_ERROR = 3,  // memory answered a load or a fetch with an error
    WRITE_ERROR = 4,  // memory answered a store with an error
    WATCHDOG = 5  // work is pending, and nothing has moved for as many cycles as the register `WATCHDOG` says
  } error_e;

  // ---- The output stage's steps ----
  //
  // STEP_X is the step's bit in a store's flags. X_AT is the stage of the pipeline in which it takes its input.

  localparam int unsigned STEPS = 3;
  localparam logic [STEPS-1:0] BYTE_STEPS = 3'b110;  // those that give bytes
  localparam int unsigned OUTPUT_LATENCY = 15;

  // `v + bias`, wrapping at 32 bits.
  localparam int unsigned STEP_BIAS = 0;
  localparam int unsigned BIAS_AT = 2;
  localparam int unsigned BIAS_CYCLES = 1;
  typedef struct packed {
    offset_t pitch;  // From one pixel's biases to the next pixel's: 0 if all pixels share them, or else a multiple of 4 * dim.
    offset_t address;  // Where the i32 biases start in their bank: a multiple of 4 * dim.
  } bias_step_t;

  // `clamp(round_half_even(f32(v) * scale) + zero, low, high)`. The conversion and the product each round to f32.
  localparam int unsigned STEP_REQUANTIZE = 1;
  localparam int unsigned REQUANTIZE_AT = 3;
  localparam int unsigned REQUANTIZE_CYCLES = 7;
  typedef struct packed {
    level_t high;  // The bounds choose between i8 and u8, and give a ReLU.
    level_t low;
    level_t zero;
    logic per_column;
    logic [31:0] scale;  // The bits of any finite f32. With `per_column`, where the scales start in their bank: a multiple of 4 * dim.
  } requantize_step_t;

  // `clamp((((v - a_zero) * a_factor + (b - b_zero) * b_factor + (1 << (shift - 1))) >> shift) + zero, low, high)`,
  // where `b` is a byte of the residual bank.
  localparam int unsigned STEP_ADD = 2;
  localparam int unsigned ADD_AT = 10;
  localparam int unsigned ADD_CYCLES = 5;
  typedef struct packed {
    level_t high;
    level_t low;
    level_t zero;
    logic [4:0] shift;
    count_t b_factor;
    level_t b_zero;
    logic b_unsigned;  // Whether `b` is u8, not i8.
    count_t a_factor;
    level_t a_zero;
    offset_t pitch;  // From one pixel's `b` to the next pixel's.
    offset_t address;  // Where the first pixel's `b` starts.
  } add_step_t;

  typedef struct packed {
    add_step_t add;
    requantize_step_t requantize;
    bias_step_t bias;
  } steps_t;

  // ---- The commands ----

  typedef enum logic [6:0] {
    OP_MARK = 1,  // any engine saves its counters
    OP_LOAD = 2,
    OP_EXTEND = 3,  // any engine keeps the rest of the slot as its extension
    OP_DENSE = 4,  // the compute engine's opcodes are in the order of its kinds
    OP_DEPTHWISE = 5,
    OP_SUM = 6,
    OP_MAX = 7,
    OP_STORE = 8
  } opcode_e;

  // Bits of a header's flags.
  localparam int unsigned DRAINS = 0;  // a mark heeds its waits only with this flag, and then a store counts once memory has answered it
  localparam int unsigned ACCUMULATE = 0;  // go on from the accumulators' values instead of replacing them
  localparam int unsigned INPUT_UNSIGNED = 1;  // the inputs and their zero point are u8, not i8
  localparam int unsigned WEIGHT_UNSIGNED = 2;  // the weights and their zero points are u8, not i8
  localparam int unsigned WEIGHT_ZERO_VECTOR = 3;  // the weights' zero point is an address in the weight bank, where each column has a byte

  typedef struct packed {
    count_t [1:0] waits;  // How many commands each other engine must have completed, starting with the next engine. Marks do not count.
    count_t accumulator;  // The first vector of sums.
    logic [7:0] flags;  // A load's bank, a compute command's flags, or a bit for each step that a store takes.
    logic extended;  // Whether the command's bits beyond its slot are those of the latest extension.
    opcode_e opcode;
  } header_t;

  typedef struct packed {
    logic [7:0] reserved;
    offset_t bytes;
    count_t planes;
    count_t rows;
    logic [31:0] plane_stride;
    logic [31:0] row_stride;
    logic [31:0] address;
  } region_t;

  typedef struct packed {
    logic [215:0] reserved;
    offset_t plane_pitch;
    offset_t row_pitch;
    offset_t offset;  // Where the region's first byte goes in the bank.
    region_t region;
    header_t header;
  } load_command_t;

  typedef struct packed {
    logic [7:0] input_zero;
    offset_t weight_zero;
    offset_t weight_column_pitch;
    offset_t weight_row_pitch;
    offset_t weights;
    offset_t tap_y_step;
    offset_t tap_x_step;
    offset_t pixel_y_step;
    offset_t pixel_x_step;
    offset_t origin;  // The address of the first pixel's first tap.
    count_t dilation_y;
    count_t dilation_x;
    count_t stride_y;
    count_t stride_x;
    count_t first_y;
    count_t first_x;  // The coordinate of the first pixel's first tap, which is minus the padding.
    count_t in_height;
    count_t in_width;
    count_t kernel_height;
    count_t kernel_width;
    count_t out_height;
    count_t out_width;
    count_t channels;
    count_t columns;
    header_t header;
  } compute_command_t;

  typedef struct packed {
    logic [8:0] reserved;
    steps_t steps;
    count_t columns;
    count_t pixels;
    region_t region;
    header_t header;
  } store_command_t;
endpackage
/* verilator lint_restore */
