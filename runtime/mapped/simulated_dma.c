/* DMA memory beside a native host. The block works on copies, between guards that show a stray write. */
#include <string.h>

#include "block_board.h"
#include "protocol.h"

/* A buffer begins BLOCK_ALIGNMENT bytes into a page, so that a block that counts on more alignment is found out. */
enum { PAGE_BYTES = 4096, GUARD_BYTES = BLOCK_ALIGNMENT, GUARD = 0xa5 };

static struct buffer {
  uint32_t address, bytes; /* The address is 0 if the entry is free. */
  const void *input;
  void *output;
} buffers[BLOCK_MOST_BUFFERS];

void *block_memory(uint32_t address, size_t bytes) {
  void *memory = block_dma_bytes(address, bytes);
  if (!memory) systolab_fail("%s: main memory has no %zu bytes at %#x", SYSTOLAB_DEVICE_NAME, bytes, address);
  return memory;
}

static uint32_t map(const void *input, void *output, size_t bytes) {
  struct buffer *entry = NULL;
  uint32_t page = BLOCK_DMA_BASE;
  for (struct buffer *each = buffers; each < buffers + BLOCK_MOST_BUFFERS; ++each) {
    const uint32_t end = (each->address + each->bytes + GUARD_BYTES + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;
    if (!each->address) entry = each;
    else if (end > page) page = end;
  }
  if (!entry) systolab_fail("%s: its driver has more than %d buffers mapped", SYSTOLAB_DEVICE_NAME, BLOCK_MOST_BUFFERS);
  uint8_t *copy = bytes < BLOCK_DMA_BYTES ? block_dma_bytes(page, bytes + 2 * GUARD_BYTES) : NULL;
  if (!copy) systolab_refuse("%s: its buffers take more than the 2 GiB of DMA memory", SYSTOLAB_DEVICE_NAME);
  memset(copy, GUARD, GUARD_BYTES);
  memcpy(copy + GUARD_BYTES, input, bytes);
  memset(copy + GUARD_BYTES + bytes, GUARD, GUARD_BYTES);
  *entry = (struct buffer){page + GUARD_BYTES, (uint32_t)bytes, input, output};
  return entry->address;
}

uint32_t block_map_input(const void *memory, size_t bytes) { return map(memory, NULL, bytes); }

uint32_t block_map_output(void *memory, size_t bytes) { return map(memory, memory, bytes); }

void block_unmap(uint32_t address) {
  struct buffer *found = buffers;
  while (found < buffers + BLOCK_MOST_BUFFERS && found->address != address) ++found;
  if (!address || found == buffers + BLOCK_MOST_BUFFERS)
    systolab_fail("%s: its driver unmaps %#x, which is not mapped", SYSTOLAB_DEVICE_NAME, address);
  const uint8_t *copy = block_memory(address, found->bytes);
  for (int i = 0; i < GUARD_BYTES; ++i)
    if (copy[-1 - i] != GUARD || copy[found->bytes + i] != GUARD)
      systolab_fail("%s: the block wrote outside the buffer of %u bytes at %#x", SYSTOLAB_DEVICE_NAME, found->bytes, address);
  if (found->output) memcpy(found->output, copy, found->bytes);
  else if (memcmp(found->input, copy, found->bytes) != 0)
    systolab_fail("%s: the block wrote into the input of %u bytes at %#x", SYSTOLAB_DEVICE_NAME, found->bytes, address);
  found->address = 0;
}
