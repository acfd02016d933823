/* The output stage, for one sum at a time: a function for each step of systolab/isa/steps.py. */
#include <string.h>

#include "engines.h"

/* A sum on its way through the steps. */
struct element {
  struct npu_memories *memories;
  const struct npu_store_command *store;
  uint32_t pixel, column;
  bool in_range;
};

/* An operand of up to 32 bits. */
static uint32_t read_bank(struct element *element, enum npu_bank bank, uint32_t address, uint32_t pitch, uint32_t bytes) {
  const uint8_t *source = npu_model_bank(element->memories, bank, address + element->pixel * pitch + element->column * bytes, bytes);
  uint32_t value = 0;
  if (source) memcpy(&value, source, bytes);
  else element->in_range = false;
  return value;
}

static int32_t clamp(int32_t value, int32_t low, int32_t high) { return value < low ? low : value > high ? high : value; }

static int32_t bias(struct element *element, int32_t value) {
  const struct npu_store_command *store = element->store;
  return (int32_t)((uint32_t)value + read_bank(element, NPU_BIASES, store->bias_address, store->bias_pitch, 4));
}

static int32_t requantize(struct element *element, int32_t value) {
  const struct npu_store_command *store = element->store;
  uint32_t bits = store->requantize_scale;
  if (store->requantize_per_column) bits = read_bank(element, NPU_SCALES, bits, 0, 4);
  float scale;
  memcpy(&scale, &bits, sizeof scale);

  /* `volatile` keeps each rounding, whatever the compiler may fuse. */
  volatile float product = (float)value * scale;
  float bounded = product < -1024 ? -1024 : product < 1024 ? product : 1024;
  volatile float shifted = bounded + 0x1.8p23f; /* leaves no fraction bit, so it rounds half to even */
  return clamp((int32_t)(shifted - 0x1.8p23f) + store->requantize_zero, store->requantize_low, store->requantize_high);
}

static int32_t add(struct element *element, int32_t a) {
  const struct npu_store_command *store = element->store;
  uint8_t residual = (uint8_t)read_bank(element, NPU_RESIDUALS, store->add_address, store->add_pitch, 1);
  int64_t b = npu_model_extend(residual, store->add_b_unsigned);
  int64_t sum = (int64_t)(a - store->add_a_zero) * store->add_a_factor + (b - store->add_b_zero) * store->add_b_factor;
  int64_t half = INT64_C(1) << store->add_shift >> 1;
  return clamp((int32_t)((sum + half) >> store->add_shift) + store->add_zero, store->add_low, store->add_high);
}

bool npu_model_output(struct npu_memories *memories, const struct npu_store_command *store, uint32_t pixel,
                      uint32_t column, uint32_t *result) {
  struct element element = {memories, store, pixel, column, true};
  uint32_t steps = store->header.flags;
  int32_t value = (int32_t)memories->sums[store->header.accumulator * NPU_DIM + pixel * npu_model_lanes(store->columns) + column];
  if (steps & NPU_STEP_BIAS) value = bias(&element, value);
  if (steps & NPU_STEP_REQUANTIZE) value = requantize(&element, value);
  if (steps & NPU_STEP_ADD) value = add(&element, value);
  *result = (uint32_t)value;
  return element.in_range;
}

bool npu_model_steps_are_legal(const struct npu_store_command *store) {
  uint32_t steps = store->header.flags, vector_offsets = store->bias_address | store->bias_pitch;
  if (store->requantize_per_column) vector_offsets |= store->requantize_scale;
  bool adds_to_sums = steps & NPU_STEP_ADD && !(steps & NPU_STEP_REQUANTIZE);
  return !(steps & ~NPU_ALL_STEPS) && !adds_to_sums && vector_offsets % NPU_VECTOR_BYTES == 0;
}
