/* The C library's heap. picolibc's own clears each block, a word at a time. */
#include <stdlib.h>
#include <string.h>

#include "firmware.h"
#include "first_fit.h"

extern char systolab_heap[];
static struct free_block *free_blocks;

void soc_open_heap(uintptr_t end) { free_blocks = first_fit_open((uintptr_t)systolab_heap, end); }

void *aligned_alloc(size_t alignment, size_t bytes) { return first_fit_allocate(&free_blocks, alignment, bytes); }

void free(void *memory) { first_fit_free(&free_blocks, memory); }

void *malloc(size_t bytes) { return aligned_alloc(LEAST_ALIGNMENT, bytes); }

void *calloc(size_t count, size_t element_bytes) {
  size_t bytes;
  void *memory = __builtin_mul_overflow(count, element_bytes, &bytes) ? NULL : malloc(bytes);
  return memory ? memset(memory, 0, bytes) : NULL;
}

void *realloc(void *memory, size_t bytes) {
  if (!memory) return malloc(bytes);
  const size_t room = ((struct extent *)memory)[-1].end - (uintptr_t)memory;
  if (bytes <= room) return memory;
  void *moved = malloc(bytes);
  if (moved) {
    memcpy(moved, memory, room);
    free(memory);
  }
  return moved;
}
