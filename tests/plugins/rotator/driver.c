#include "block.h"

void rotator_rotate(const int16_t *lines, int64_t count, int64_t first, int16_t *rotated) {
  const uint32_t base = block_map_input(lines, 8 * count);
  block_write(0, base);
  block_write(4, first);
  block_write(8, count);
  block_run(&(block_call){.q = {rotated, 4 * count}});
  while (block_read(8)) continue;
  block_unmap(base);
}
