#include "hazards.h"

#include <stddef.h>

struct npu_hazards npu_hazards;

static struct npu_segment pools[NPU_MEMORY][NPU_SEGMENTS];
static struct npu_segment beyond = {.begin = UINT32_MAX}; /* ends every map */

void npu_hazards_reset(void) {
  __builtin_memset(&npu_hazards, 0, offsetof(struct npu_hazards, recent));
  for (unsigned space = 0; space < NPU_MEMORY; space++) {
    struct npu_map *map = &npu_hazards.maps[space];
    *map = (struct npu_map){.latest = &map->first, .first.next = &beyond, .others = pools[space]};
  }
  npu_hazards_drain();
}

void npu_hazards_drain(void) {
  for (unsigned engine = 0; engine < NPU_ENGINES; engine++) {
    npu_hazards.drained[engine] = npu_hazards.issued[engine];
    npu_hazards.older[engine] = (struct npu_range){UINT32_MAX, 0};
  }
}

void npu_hazards_age(void) {
  for (unsigned engine = 0; engine < NPU_ENGINES; engine++)
    for (unsigned other = 0; other < NPU_ENGINES; other++) npu_await(engine, other, npu_hazards.issued[other] - NPU_HAZARD_WINDOW);
}

/* ---- On-chip spaces ---- */

/* Cuts a segment in two at `address`, and returns the second part. If the map is full, it returns the whole. A command
 * then counts as touching more than it does, which can only add waits. */
static struct npu_segment *split(struct npu_map *map, struct npu_segment *segment, uint32_t address) {
  struct npu_segment *second = map->spare;
  if (second) map->spare = second->next;
  else if (map->used < NPU_SEGMENTS) second = &map->others[map->used++];
  else return segment;
  *second = *segment;
  second->begin = address;
  return segment->next = second;
}

static bool is_past(const struct npu_segment *segment) {
  return npu_hazards.issued[segment->engine] - segment->count >= NPU_HAZARD_WINDOW;
}

/* Frees segments by joining the neighbours whose commands lie beyond the window. `kept` stays as it is. */
static void reclaim(struct npu_map *map, const struct npu_segment *kept) {
  npu_hazards_age();
  for (struct npu_segment *segment = &map->first, *next; (next = segment->next) != &beyond;) {
    if (segment == kept || next == kept || !is_past(segment) || !is_past(next)) {
      segment = next;
      continue;
    }
    segment->next = next->next;
    next->next = map->spare;
    map->spare = next;
  }
}

struct npu_segment *npu_hazards_reshape(enum npu_engine engine, struct npu_map *map, struct npu_segment *segment,
                                        struct npu_range range) {
  if (map->used == NPU_SEGMENTS && !(map->spare && map->spare->next)) reclaim(map, segment);
  if (segment->begin < range.begin) segment = split(map, segment, range.begin);
  for (struct npu_segment *part = segment;; part = segment->next) {
    if (part->next->begin > range.end) split(map, part, range.end);
    if (part->engine != engine) npu_await(engine, part->engine, part->count);
    if (part != segment) {
      segment->next = part->next;
      part->next = map->spare;
      map->spare = part;
    }
    if (segment->next->begin >= range.end) return segment;
  }
}

/* ---- Main memory ---- */

/* Two tiles of one matrix may lie side by side: their ranges overlap, and their bytes do not. */
static bool side_by_side(const struct npu_extent *a, const struct npu_extent *b) {
  if (a->stride == 0 || a->stride != b->stride) return false;
  uint32_t a_column = a->range.begin % a->stride, b_column = b->range.begin % a->stride;
  uint32_t distance = b_column - a_column + (b_column < a_column ? a->stride : 0);
  return a->width <= distance && b->width <= a->stride - distance;
}

void npu_hazards_search(enum npu_engine engine, enum npu_engine other, const struct npu_extent *extent,
                        struct npu_clearing *clearing) {
  uint32_t *awaited = &npu_hazards.awaited[engine][other];
  npu_await(engine, other, npu_hazards.issued[other] - NPU_HAZARD_WINDOW);
  *clearing = (struct npu_clearing){{0, UINT32_MAX}, extent->range.begin};
  for (uint32_t count = npu_hazards.issued[other]; count != *awaited; count--) {
    const struct npu_extent *earlier = &npu_hazards.recent[other][count % NPU_HAZARD_WINDOW];
    if (npu_overlap(earlier->range, extent->range) && !side_by_side(earlier, extent)) {
      *awaited = count;
      return;
    }
    npu_shrink(clearing, earlier->range);
  }
}

bool npu_hazards_touch(enum npu_engine engine, struct npu_range memory) {
  uint32_t issued = npu_hazards.issued[engine];
  for (uint32_t age = 0; age < issued - npu_hazards.drained[engine] && age < NPU_HAZARD_WINDOW; age++)
    if (npu_overlap(npu_hazards.recent[engine][(issued - age) % NPU_HAZARD_WINDOW].range, memory)) return true;
  return npu_overlap(npu_hazards.older[engine], memory);
}
