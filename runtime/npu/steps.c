/* The driver's function for each step of the output stage. Do not edit: `make generate` writes this file from systolab/isa. */
#include "draft.h"

void npu_step_bias(int64_t address, int64_t pitch) {
  npu_next_store.header.flags |= NPU_STEP_BIAS;
  npu_next_store.bias_address = WITHIN(address, 0, 16777215);
  npu_next_store.bias_pitch = WITHIN(pitch, 0, 16777215);
}

void npu_step_requantize(int64_t scale, int64_t per_column, int64_t zero, int64_t low, int64_t high) {
  npu_next_store.header.flags |= NPU_STEP_REQUANTIZE;
  npu_next_store.requantize_scale = WITHIN(scale, -2147483648, 4294967295);
  npu_next_store.requantize_per_column = WITHIN(per_column, 0, 1);
  npu_next_store.requantize_zero = WITHIN(zero, -128, 255);
  npu_next_store.requantize_low = WITHIN(low, -128, 255);
  npu_next_store.requantize_high = WITHIN(high, low, 255);
}

void npu_step_add(int64_t address, int64_t pitch, int64_t a_zero, int64_t a_factor, int64_t b_unsigned,
                  int64_t b_zero, int64_t b_factor, int64_t shift, int64_t zero, int64_t low, int64_t high) {
  npu_next_store.header.flags |= NPU_STEP_ADD;
  npu_next_store.add_address = WITHIN(address, 0, 16777215);
  npu_next_store.add_pitch = WITHIN(pitch, 0, 16777215);
  npu_next_store.add_a_zero = WITHIN(a_zero, -128, 255);
  npu_next_store.add_a_factor = WITHIN(a_factor, 0, 65535);
  npu_next_store.add_b_unsigned = WITHIN(b_unsigned, 0, 1);
  npu_next_store.add_b_zero = WITHIN(b_zero, -128, 255);
  npu_next_store.add_b_factor = WITHIN(b_factor, 0, 65535);
  npu_next_store.add_shift = WITHIN(shift, 1, 31);
  npu_next_store.add_zero = WITHIN(zero, -128, 255);
  npu_next_store.add_low = WITHIN(low, -128, 255);
  npu_next_store.add_high = WITHIN(high, low, 255);
}

void npu_touch_step_operands(struct npu_draft *draft) {
  const struct npu_store_command *store = &draft->command.store;
  if (store->header.flags & NPU_STEP_BIAS)
    npu_touch(draft, NPU_BIASES, store->bias_address,
              (int64_t)(store->pixels - 1) * store->bias_pitch + 4 * store->columns);
  if (store->header.flags & NPU_STEP_REQUANTIZE && store->requantize_per_column)
    npu_touch(draft, NPU_SCALES, store->requantize_scale,
              4 * store->columns);
  if (store->header.flags & NPU_STEP_ADD)
    npu_touch(draft, NPU_RESIDUALS, store->add_address,
              (int64_t)(store->pixels - 1) * store->add_pitch + 1 * store->columns);
}
