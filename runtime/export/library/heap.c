/* The memory for an exported program's own buffers. The library is built with PROGRAM_HEAP_BYTES. */
#include "first_fit.h"
#include "os.h"
#include "systolab/runtime.h"

static struct free_block *free_blocks;
static bool is_open;

void systolab_use_heap(void *memory, size_t bytes) {
  free_blocks = first_fit_open((uintptr_t)memory, (uintptr_t)memory + bytes);
  is_open = true;
}

void systolab_free(void *memory) { first_fit_free(&free_blocks, memory); }

void *systolab_os_allocate(size_t alignment, size_t bytes) {
  static _Alignas(64) char own[PROGRAM_HEAP_BYTES + 1];
  if (!is_open) systolab_use_heap(own, PROGRAM_HEAP_BYTES);
  void *memory = first_fit_allocate(&free_blocks, alignment, bytes);
  if (!memory) systolab_fail("the heap has no room for %lld bytes; systolab_use_heap gives it more", (long long)bytes);
  return memory;
}

void systolab_os_free(void *memory) { systolab_free(memory); }
