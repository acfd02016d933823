/* The checks of the arguments that a command is made from.
 *
 * Arguments come as 64-bit integers. Each is checked once, and is 32 bits wide from then on, which is what a small
 * core computes with.
 */
#ifndef SYSTOLAB_NPU_DRAFT_H
#define SYSTOLAB_NPU_DRAFT_H

#include "queue.h"

/* The value's low 32 bits. If it is out of range, the program ends with the argument's name. */
#define WITHIN(value, low, high) npu_within(value, low, high, "the argument " #value)

NPU_COLD _Noreturn void npu_fail_argument(const char *name);
NPU_COLD _Noreturn void npu_fail_outside(uint32_t space);

NPU_INLINE uint32_t npu_within(int64_t value, int64_t low, int64_t high, const char *name) {
  uint32_t bits = (uint32_t)value;
  bool is_narrow = low >= 0 ? value == bits : high <= INT32_MAX ? value == (int32_t)bits : value >= low && value <= high;
  if (!is_narrow || (high - low < UINT32_MAX && bits - (uint32_t)low > (uint32_t)(high - low))) npu_fail_argument(name);
  return bits;
}

/* Orders the newest command for a range of an on-chip space, or ends the program if the space does not hold it. */
NPU_INLINE void npu_touch(enum npu_engine engine, uint32_t space, int64_t begin, uint64_t length) {
  uint32_t first = (uint32_t)begin, end = first + (uint32_t)length;
  if (((uint64_t)begin | length) >> 31 || end > npu_queue.geometry.sizes[space]) npu_fail_outside(space);
  npu_order_on_chip(engine, space, (struct npu_range){first, end});
}

/* The steps that have been named since the last store, with their fields, and whether any lies beyond the slot. */
extern union npu_command npu_next_store;
extern bool npu_next_store_is_long;

/* Orders the newest store for what its steps read. */
void npu_touch_step_operands(uint32_t pixels, uint32_t columns);

#endif
