/* A heap for firmware: first fit in a list of free blocks by address. compiler/host/working_memory.py models it. */
#ifndef SYSTOLAB_CORE_FIRST_FIT_H
#define SYSTOLAB_CORE_FIRST_FIT_H

#include <stddef.h>
#include <stdint.h>

enum { LEAST_ALIGNMENT = 16 };

struct free_block {
  uintptr_t end;
  struct free_block *next;
};

/* This lies just below the memory that is handed out. */
struct extent {
  uintptr_t begin, end;
};

static inline uintptr_t round_up(uintptr_t address, size_t alignment) { return (address + alignment - 1) & -alignment; }

/* The list of an empty heap in this memory. */
static inline struct free_block *first_fit_open(uintptr_t begin, uintptr_t end) {
  begin = round_up(begin, LEAST_ALIGNMENT), end &= -(uintptr_t)LEAST_ALIGNMENT;
  if (begin >= end) return NULL;
  *(struct free_block *)begin = (struct free_block){end, NULL};
  return (struct free_block *)begin;
}

static inline void *first_fit_allocate(struct free_block **list, size_t alignment, size_t bytes) {
  if (alignment < LEAST_ALIGNMENT) alignment = LEAST_ALIGNMENT;
  for (struct free_block **link = list, *block; (block = *link); link = &block->next) {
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

static inline void first_fit_free(struct free_block **list, void *memory) {
  if (!memory) return;
  const struct extent extent = ((struct extent *)memory)[-1];
  struct free_block *before = NULL, *after = *list;
  for (; after && (uintptr_t)after < extent.begin; after = after->next) before = after;
  struct free_block *block = before && before->end == extent.begin ? before : (struct free_block *)extent.begin;
  *block = (uintptr_t)after == extent.end ? *after : (struct free_block){extent.end, after};
  if (block != before) *(before ? &before->next : list) = block;
}

#endif
