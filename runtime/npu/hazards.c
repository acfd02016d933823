#include "hazards.h"

static bool overlap(struct npu_range a, struct npu_range b) { return a.begin < b.end && b.begin < a.end; }

/* Two tiles of one matrix may lie side by side: their ranges overlap, and their bytes do not. */
static bool side_by_side(const struct npu_footprint *a, const struct npu_footprint *b) {
  if (a->stride == 0 || a->stride != b->stride) return false;
  uint32_t a_column = a->ranges[NPU_MEMORY].begin % a->stride;
  uint32_t b_column = b->ranges[NPU_MEMORY].begin % a->stride;
  uint32_t distance = b_column - a_column + (b_column < a_column ? a->stride : 0);
  return a->width <= distance && b->width <= a->stride - distance;
}

static bool conflict(const struct npu_footprint *a, const struct npu_footprint *b) {
  for (int space = 0; space < NPU_MEMORY; space++)
    if (overlap(a->ranges[space], b->ranges[space])) return true;
  return overlap(a->ranges[NPU_MEMORY], b->ranges[NPU_MEMORY]) && !side_by_side(a, b);
}

/* The first command that is still in `recent` and may not have completed. */
static uint64_t window_start(const struct npu_history *history) {
  bool all_recent = history->issued - history->drained <= NPU_HAZARD_WINDOW;
  return all_recent ? history->drained : history->issued - NPU_HAZARD_WINDOW;
}

/* How many of `other`'s commands must complete first, given that `awaited` will have. */
static uint64_t commands_to_await(const struct npu_history *other, uint64_t awaited,
                                  const struct npu_footprint *footprint) {
  uint64_t least = awaited > window_start(other) ? awaited : window_start(other);
  uint64_t count = other->issued;
  while (count > least && !conflict(&other->recent[(count - 1) % NPU_HAZARD_WINDOW], footprint)) count--;
  return count;
}

static struct npu_range hull(struct npu_range a, struct npu_range b) {
  if (a.end == 0) return b;
  return (struct npu_range){a.begin < b.begin ? a.begin : b.begin, a.end > b.end ? a.end : b.end};
}

void npu_hazards_order(struct npu_history histories[NPU_ENGINES], enum npu_engine engine,
                       const struct npu_footprint *footprint, struct npu_header *header) {
  struct npu_history *own = &histories[engine];
  for (unsigned i = 0; i < NPU_ENGINES - 1; i++) {
    own->awaited[i] = commands_to_await(&histories[(engine + 1 + i) % NPU_ENGINES], own->awaited[i], footprint);
    header->waits[i] = (uint16_t)own->awaited[i];
  }

  struct npu_footprint *slot = &own->recent[own->issued % NPU_HAZARD_WINDOW];
  if (own->issued - own->drained >= NPU_HAZARD_WINDOW) own->older = hull(own->older, slot->ranges[NPU_MEMORY]);
  *slot = *footprint;
  own->issued++;
}

bool npu_hazards_touch(const struct npu_history *history, struct npu_range memory) {
  for (uint64_t i = window_start(history); i < history->issued; i++)
    if (overlap(history->recent[i % NPU_HAZARD_WINDOW].ranges[NPU_MEMORY], memory)) return true;
  return overlap(history->older, memory);
}

void npu_hazards_drain(struct npu_history *history) {
  history->drained = history->issued;
  history->older = (struct npu_range){0, 0};
}
