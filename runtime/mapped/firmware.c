/* The bus and DMA memory on the chip. A block works on the program's own buffers, unless one is misaligned. */
#include <stdlib.h>
#include <string.h>

#include "firmware/firmware.h"
#include "os.h"
#include "shell.h"

#define BASE (SOC_BLOCKS + BLOCK_INDEX * BLOCK_SPAN)

uint32_t block_bus_read(uint32_t address) { return soc_read(BASE + address); }
void block_bus_write(uint32_t address, uint32_t word) { soc_write(BASE + address, word); }
void block_bus_sleep(void) { soc_read(SOC_SLEEP); }

static struct buffer {
  void *lent, *output;
  size_t bytes;
  bool is_copy;
} buffers[BLOCK_MOST_BUFFERS];
static size_t buffer_count;

static uint32_t map(const void *input, void *output, size_t bytes) {
  if (buffer_count == BLOCK_MOST_BUFFERS)
    systolab_fail("%s: its driver has more than %d buffers mapped", SYSTOLAB_DEVICE_NAME, BLOCK_MOST_BUFFERS);
  const bool is_copy = (uintptr_t)input % BLOCK_ALIGNMENT != 0;
  void *lent = is_copy ? memcpy(systolab_os_allocate(BLOCK_ALIGNMENT, bytes), input, bytes) : (void *)input;
  buffers[buffer_count++] = (struct buffer){lent, output, bytes, is_copy};
  return (uintptr_t)lent;
}

uint32_t block_map_input(const void *memory, size_t bytes) { return map(memory, NULL, bytes); }

uint32_t block_map_output(void *memory, size_t bytes) { return map(memory, memory, bytes); }

void block_unmap(uint32_t address) {
  struct buffer *found = buffers;
  while (found < buffers + buffer_count && (uintptr_t)found->lent != address) ++found;
  if (found == buffers + buffer_count)
    systolab_fail("%s: its driver unmaps %#lx, which is not mapped", SYSTOLAB_DEVICE_NAME, (unsigned long)address);
  if (found->output) soc_read(SOC_FENCE), soc_invalidate_cache();
  if (found->output && found->is_copy) memcpy(found->output, found->lent, found->bytes);
  if (found->is_copy) free(found->lent);
  *found = buffers[--buffer_count];
}
