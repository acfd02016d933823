#include "block.h" /* Generated from block.py and registers.rdl. */

void starter_scale(const int32_t *x, int64_t count, int64_t factor, int32_t *y) {
  if (count == 0) return;
  const uint32_t source = block_map_input(x, count * sizeof *x);
  const uint32_t destination = block_map_output(y, count * sizeof *y);
  block_write(BLOCK_REGISTER(source), source);
  block_write(BLOCK_REGISTER(destination), destination);
  block_write(BLOCK_REGISTER(factor), factor);
  block_write(BLOCK_REGISTER(count), count);
  block_wait();
  block_write(BLOCK_REGISTER(status), STARTER__STATUS__DONE_bm);
  block_unmap(destination);
  block_unmap(source);
}
