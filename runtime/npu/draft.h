/* A command under construction, and the checks of the arguments that it is made from. */
#ifndef SYSTOLAB_NPU_DRAFT_H
#define SYSTOLAB_NPU_DRAFT_H

#include "board.h"
#include "hazards.h"

/* The value itself. If it is out of range, the program ends with the argument's name. */
#define WITHIN(value, low, high) npu_within(value, low, high, "the argument " #value)

static inline int64_t npu_within(int64_t value, int64_t low, int64_t high, const char *name) {
  if (value < low || value > high) npu_board_fail(name, "is out of range");
  return value;
}

struct npu_draft {
  union npu_command command;
  struct npu_footprint footprint;
};

/* Adds a range to the draft's footprint, or ends the program if the space does not hold it. */
void npu_touch(struct npu_draft *draft, int space, int64_t begin, int64_t length);

/* The steps that have been named since the last store, with their fields. */
extern struct npu_store_command npu_next_store;

/* Adds what a store's steps read to its footprint. */
void npu_touch_step_operands(struct npu_draft *draft);

#endif
