/* The driver's upper half: checks each call, and turns it into a command and its footprint. */
#include "draft.h"
#include "queue.h"

/* Each is the value itself, or ends the program with the argument's name. */
#define COUNT(value) WITHIN(value, 1, UINT16_MAX)
#define U16(value) WITHIN(value, 0, UINT16_MAX)
#define OFFSET(value) WITHIN(value, 0, NPU_OFFSET_MASK)
#define STRIDE(value) WITHIN(value, INT32_MIN, INT32_MAX)
#define ZERO_POINT(value, is_unsigned) ((is_unsigned) ? WITHIN(value, 0, UINT8_MAX) : WITHIN(value, INT8_MIN, INT8_MAX))

void npu_touch(struct npu_draft *draft, int space, int64_t begin, int64_t length) {
  static const char *const names[] = {"the input bank",    "the weight bank", "the bias bank", "the scale bank",
                                      "the residual bank", "the accumulator", "the bus"};
  int64_t size = space == NPU_MEMORY ? UINT32_MAX : npu_queue_geometry()->sizes[space];
  if (begin < 0 || length > size - begin) npu_board_fail(names[space], "does not hold all of a command's addresses");

  struct npu_range *range = &draft->footprint.ranges[space];
  if (range->end == 0 || begin < range->begin) range->begin = (uint32_t)begin;
  if (begin + length > range->end) range->end = (uint32_t)(begin + length);
}

static int64_t tiles_of(int64_t columns) {
  uint32_t dim = npu_queue_geometry()->dim;
  return ((uint32_t)columns + dim - 1) / dim;
}

/* ---- Regions of main memory ---- */

struct axis {
  int64_t count, stride, pitch;
};

/* Merges each axis into the one inside it where they are contiguous, to make bursts long. `axes[0]` is the
 * innermost and has steps of 1. Pads with axes of one step, and returns how many others are left.
 */
static int merge_axes(struct axis *axes, int count) {
  int last = 0;
  for (int i = 1; i < count; i++) {
    struct axis *inner = &axes[last], outer = axes[i];
    bool contiguous = outer.stride == inner->count * inner->stride && outer.pitch == inner->count * inner->pitch;
    if (contiguous && inner->count * outer.count <= (last ? UINT16_MAX : NPU_OFFSET_MASK))
      inner->count *= outer.count;
    else if (outer.count > 1)
      axes[++last] = outer;
  }
  for (int i = last + 1; i < count; i++) axes[i] = (struct axis){1, 0, 0};
  return last + 1;
}

static struct npu_region describe_region(struct npu_draft *draft, int64_t address, const struct axis axes[3]) {
  int64_t begin = WITHIN(address, 0, UINT32_MAX), length = axes[0].count;
  for (int i = 1; i < 3; i++) {
    int64_t reach = (axes[i].count - 1) * axes[i].stride;
    begin += reach < 0 ? reach : 0;
    length += reach < 0 ? -reach : reach;
  }
  npu_touch(draft, NPU_MEMORY, begin, length);
  if (axes[1].stride > 0 && axes[2].stride >= 0 && (uint32_t)axes[2].stride % (uint32_t)axes[1].stride == 0) {
    draft->footprint.stride = (uint32_t)axes[1].stride;
    draft->footprint.width = (uint32_t)axes[0].count;
  }
  return (struct npu_region){.address = address, .bytes = axes[0].count,
                            .rows = axes[1].count, .row_stride = axes[1].stride,
                            .planes = axes[2].count, .plane_stride = axes[2].stride};
}

/* ---- Load ---- */

void npu_load(int64_t bank, int64_t offset, int64_t plane_pitch, int64_t row_pitch,
              int64_t address, int64_t plane_stride, int64_t row_stride,
              int64_t planes, int64_t rows, int64_t bytes) {
  if (!planes || !rows || !bytes) return;
  struct axis axes[] = {{OFFSET(bytes), 1, 1},
                        {COUNT(rows), STRIDE(row_stride), OFFSET(row_pitch)},
                        {COUNT(planes), STRIDE(plane_stride), OFFSET(plane_pitch)}};
  merge_axes(axes, 3);

  struct npu_draft draft = {0};
  npu_touch(&draft, WITHIN(bank, 0, NPU_BANKS - 1), offset, (planes - 1) * plane_pitch + (rows - 1) * row_pitch + bytes);
  draft.command.load = (struct npu_load_command){
      .header = {.opcode = NPU_OP_LOAD, .flags = bank},
      .region = describe_region(&draft, address, axes),
      .offset = offset, .row_pitch = axes[1].pitch, .plane_pitch = axes[2].pitch};
  npu_queue_submit(NPU_LOAD_ENGINE, &draft.command, &draft.footprint);
}

/* ---- Compute ---- */

/* Completes a command whose windows are described, and submits it. */
static void compute(struct npu_draft *draft, int64_t kind, int64_t flags, int64_t accumulator, int64_t input_zero,
                    int64_t weights, int64_t weight_row_pitch, int64_t weight_column_pitch, int64_t weight_zero) {
  struct npu_compute_command *command = &draft->command.compute;
  command->header = (struct npu_header){.opcode = NPU_OP_DENSE + WITHIN(kind, NPU_DENSE, NPU_MAX),
                                        .flags = WITHIN(flags, 0, 15), .accumulator = accumulator};
  command->input_zero = ZERO_POINT(input_zero, flags & NPU_INPUT_UNSIGNED);
  npu_touch(draft, NPU_ACCUMULATORS, accumulator,
            (int64_t)command->out_height * command->out_width * tiles_of(command->columns));

  if (kind == NPU_DENSE || kind == NPU_DEPTHWISE) {
    int64_t weight_rows = (int64_t)command->kernel_height * command->kernel_width;
    weight_rows *= kind == NPU_DENSE ? command->channels : 1;
    command->weights = weights;
    command->weight_row_pitch = OFFSET(weight_row_pitch);
    command->weight_column_pitch = command->columns == 1 ? 1 : OFFSET(weight_column_pitch);
    npu_touch(draft, NPU_WEIGHTS, weights,
              (OFFSET(weight_rows) - 1) * weight_row_pitch + (command->columns - 1) * weight_column_pitch + 1);
    if (flags & NPU_WEIGHT_ZERO_VECTOR) {
      command->weight_zero = weight_zero;
      npu_touch(draft, NPU_WEIGHTS, weight_zero, command->columns);
    } else {
      command->weight_zero = (uint8_t)ZERO_POINT(weight_zero, flags & NPU_WEIGHT_UNSIGNED);
    }
  } else {
    command->header.flags &= NPU_ACCUMULATE | NPU_INPUT_UNSIGNED;
    command->weight_column_pitch = 1;
  }
  npu_queue_submit(NPU_COMPUTE_ENGINE, &draft->command, &draft->footprint);
}

/* The hardware's coordinates wrap at 16 bits, and none may come round into the input. */
static void check_reach(int64_t size, int64_t pad, int64_t reach) {
  WITHIN(pad, -UINT16_MAX, UINT16_MAX - size);
  if (reach - pad > UINT16_MAX) npu_board_fail("a window", "reaches beyond coordinate 65,535");
}

void npu_convolve(int64_t kind, int64_t flags, int64_t accumulator,
                  int64_t out_height, int64_t out_width, int64_t columns,
                  int64_t input, int64_t input_row_pitch, int64_t input_pixel_pitch, int64_t input_zero,
                  int64_t in_height, int64_t in_width, int64_t channels,
                  int64_t weights, int64_t weight_row_pitch, int64_t weight_column_pitch, int64_t weight_zero,
                  int64_t kernel_height, int64_t kernel_width, int64_t stride_y, int64_t stride_x,
                  int64_t dilation_y, int64_t dilation_x, int64_t pad_top, int64_t pad_left) {
  if (!out_height || !out_width || !columns || !channels || !kernel_height || !kernel_width) return;
  if (kind != NPU_DENSE) WITHIN(channels, columns, columns);
  check_reach(U16(in_height), pad_top,
              (COUNT(out_height) - 1) * U16(stride_y) + (COUNT(kernel_height) - 1) * U16(dilation_y));
  check_reach(U16(in_width), pad_left,
              (COUNT(out_width) - 1) * U16(stride_x) + (COUNT(kernel_width) - 1) * U16(dilation_x));

  struct npu_draft draft = {0};
  int64_t row = OFFSET(input_row_pitch), pixel = OFFSET(input_pixel_pitch);
  draft.command.compute = (struct npu_compute_command){
      .columns = COUNT(columns), .channels = COUNT(channels),
      .out_width = out_width, .out_height = out_height,
      .kernel_width = kernel_width, .kernel_height = kernel_height,
      .in_width = in_width, .in_height = in_height,
      .first_x = -pad_left, .first_y = -pad_top,
      .stride_x = stride_x, .stride_y = stride_y,
      .dilation_x = dilation_x, .dilation_y = dilation_y,
      .origin = OFFSET(input) - pad_top * row - pad_left * pixel,
      .pixel_x_step = stride_x * pixel, .pixel_y_step = stride_y * row,
      .tap_x_step = dilation_x * pixel, .tap_y_step = dilation_y * row};
  /* An empty input is allowed: then all is padding. */
  if (in_height && in_width) npu_touch(&draft, NPU_INPUTS, input, (in_height - 1) * row + (in_width - 1) * pixel + channels);
  compute(&draft, kind, flags, accumulator, input_zero, weights, weight_row_pitch, weight_column_pitch, weight_zero);
}

void npu_matmul(int64_t flags, int64_t accumulator, int64_t m, int64_t k, int64_t n,
                int64_t a, int64_t a_m_pitch, int64_t a_k_pitch, int64_t a_zero,
                int64_t b, int64_t b_k_pitch, int64_t b_n_pitch, int64_t b_zero) {
  if (!m || !k || !n) return;
  /* m pixels and k taps of one channel. The coordinates stay at 0, so nothing is padding. */
  struct npu_draft draft = {0};
  draft.command.compute = (struct npu_compute_command){
      .columns = COUNT(n), .channels = 1,
      .out_width = COUNT(m), .out_height = 1,
      .kernel_width = COUNT(k), .kernel_height = 1,
      .in_width = 1, .in_height = 1,
      .origin = a, .pixel_x_step = OFFSET(a_m_pitch), .tap_x_step = OFFSET(a_k_pitch)};
  npu_touch(&draft, NPU_INPUTS, a, (m - 1) * a_m_pitch + (k - 1) * a_k_pitch + 1);
  compute(&draft, NPU_DENSE, flags, accumulator, a_zero, b, b_k_pitch, b_n_pitch, b_zero);
}

/* ---- Store ---- */

struct npu_store_command npu_next_store;

void npu_store_steps(int64_t accumulator, int64_t height, int64_t width, int64_t columns,
                     int64_t address, int64_t y_stride, int64_t x_stride, int64_t column_stride) {
  struct npu_draft draft = {0};
  struct npu_store_command *command = &draft.command.store;
  *command = npu_next_store;
  npu_next_store = (struct npu_store_command){0};
  if (!height || !width || !columns) return;

  int64_t pixels = COUNT(height) * COUNT(width), size = npu_result_bytes(command);
  npu_touch(&draft, NPU_ACCUMULATORS, accumulator, pixels * tiles_of(COUNT(columns)));
  if (size) {
    struct axis axes[] = {{size, 1, 0}, {columns, STRIDE(column_stride), 0},
                          {width, STRIDE(x_stride), 0}, {height, STRIDE(y_stride), 0}};
    if (merge_axes(axes, 4) > 3) npu_board_fail("a store", "has three axes that are not contiguous");
    command->region = describe_region(&draft, address, axes);
  }
  command->header.opcode = NPU_OP_STORE;
  command->header.accumulator = accumulator;
  command->pixels = pixels;
  command->columns = columns;
  npu_touch_step_operands(&draft);
  npu_queue_submit(NPU_STORE_ENGINE, &draft.command, &draft.footprint);
}
