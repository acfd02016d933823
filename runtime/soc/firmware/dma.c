/* DMA memory, which comes from the heap.
 *
 * The driver frees a buffer while queued commands may still use it. It orders later commands and copies behind those,
 * but not the core's own stores. So a freed buffer is kept for the driver, and returns to the heap only when that is full.
 */
#include <stdlib.h>

#include "board.h"
#include "npu.h"
#include "os.h"

enum { ALIGNMENT = 1024 };

static struct buffer {
  struct buffer *next;
  void *memory;
  uint32_t bytes;
  bool is_spare;
} *buffers;

static void release_spares(void) {
  npu_synchronize();
  for (struct buffer **link = &buffers, *each; (each = *link);) {
    if (!each->is_spare) {
      link = &each->next;
      continue;
    }
    *link = each->next;
    free(each->memory);
    free(each);
  }
}

bool npu_board_allocate(uint32_t bytes, uint32_t *address) {
  struct buffer *best = NULL;
  for (struct buffer *each = buffers; each; each = each->next)
    if (each->is_spare && each->bytes >= bytes && (!best || each->bytes < best->bytes)) best = each;
  if (!best) {
    void *memory = aligned_alloc(ALIGNMENT, bytes);
    if (!memory) release_spares(), memory = systolab_os_allocate(ALIGNMENT, bytes);
    best = systolab_os_allocate(_Alignof(struct buffer), sizeof *best);
    *best = (struct buffer){buffers, memory, bytes, false};
    buffers = best;
  }
  best->is_spare = false;
  *address = (uintptr_t)best->memory;
  return true;
}

void npu_board_free(uint32_t address) {
  struct buffer *found = buffers;
  while (found && (found->is_spare || (uintptr_t)found->memory != address)) found = found->next;
  if (!found) npu_board_fail("a buffer to be freed", "was never allocated");
  found->is_spare = true;
}
