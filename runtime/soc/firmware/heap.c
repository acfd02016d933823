/* The heap: first fit in a list of free blocks by address. picolibc's own clears each block, a word at a time. */
#include <stdlib.h>
#include <string.h>

#include "firmware.h"

enum { LEAST_ALIGNMENT = 16 };

struct free_block {
  uintptr_t end;
  struct free_block *next;
};

/* This lies just below the memory that is handed out. */
struct extent {
  uintptr_t begin, end;
};

extern char systolab_heap[];
static struct free_block *free_blocks;

static uintptr_t round_up(uintptr_t address, size_t alignment) { return (address + alignment - 1) & -alignment; }

void soc_open_heap(uintptr_t end) {
  if ((uintptr_t)systolab_heap + LEAST_ALIGNMENT > end) return;
  free_blocks = (struct free_block *)systolab_heap;
  *free_blocks = (struct free_block){end, NULL};
}

void *aligned_alloc(size_t alignment, size_t bytes) {
  if (alignment < LEAST_ALIGNMENT) alignment = LEAST_ALIGNMENT;
  for (struct free_block **link = &free_blocks, *block; (block = *link); link = &block->next) {
    const struct free_block found = *block;
    const uintptr_t memory = round_up((uintptr_t)block + sizeof(struct extent), alignment);
    if (memory > found.end || bytes > found.end - memory) continue;
    const uintptr_t end = round_up(memory + bytes, LEAST_ALIGNMENT);
    *link = end == found.end ? found.next : (struct free_block *)end;
    if (end != found.end) *(struct free_block *)end = found;
    ((struct extent *)memory)[-1] = (struct extent){(uintptr_t)block, end};
    return (void *)memory;
  }
  return NULL;
}

void free(void *memory) {
  if (!memory) return;
  const struct extent extent = ((struct extent *)memory)[-1];
  struct free_block *before = NULL, *after = free_blocks;
  for (; after && (uintptr_t)after < extent.begin; after = after->next) before = after;
  struct free_block *block = before && before->end == extent.begin ? before : (struct free_block *)extent.begin;
  *block = (uintptr_t)after == extent.end ? *after : (struct free_block){extent.end, after};
  if (block != before) *(before ? &before->next : &free_blocks) = block;
}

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
