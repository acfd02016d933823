/* Memory for generated code. */
#include "os.h"
#include "support.h"

enum { ALIGNMENT = 64 };

static const double GIB = 1024.0 * 1024.0 * 1024.0;

static int64_t bytes_in_use;

__attribute__((cold, noinline, noreturn)) static void refuse(int64_t elements, int64_t element_bytes) {
  if (elements < 0) systolab_refuse("the program asks for a buffer of a negative size");
  const double needed = (double)bytes_in_use + (double)elements * (double)element_bytes;
  systolab_refuse("the program needs at least %.2f GiB of memory, and the limit is %g GiB; "
                  "SYSTOLAB_MEMORY_GIB raises it", needed / GIB, (double)systolab_memory_limit / GIB);
}

/* This uses no floats, since a small core has no unit for them. */
static void check_limit(int64_t elements, int64_t element_bytes) {
  const int64_t room = systolab_memory_limit - bytes_in_use;
  if (elements < 0 || elements > room || elements * element_bytes > room) refuse(elements, element_bytes);
}

static void *aligned_memory(int64_t bytes) {
  const uint64_t rounded = ((uint64_t)bytes / ALIGNMENT + 1) * ALIGNMENT;
  void *memory = rounded == (size_t)rounded ? systolab_os_allocate(ALIGNMENT, (size_t)rounded) : NULL;
  if (!memory) systolab_fail("this machine has no room for a buffer of %lld bytes", (long long)bytes);
  return memory;
}

/* Each allocation starts with its size, so that releasing it can take it off the count. */
void *systolab_allocate(int64_t bytes) {
  check_limit(bytes, 1);
  int64_t *header = aligned_memory(ALIGNMENT + bytes);
  bytes_in_use += *header = bytes;
  return (char *)header + ALIGNMENT;
}

void systolab_release(void *memory) {
  if (!memory) return;
  int64_t *header = (int64_t *)((char *)memory - ALIGNMENT);
  bytes_in_use -= *header;
  systolab_os_free(header);
}

/* The names that MLIR's lowering of memref.alloc and memref.dealloc calls. */
void *_mlir_memref_to_llvm_alloc(int64_t bytes) { return systolab_allocate(bytes); }
void _mlir_memref_to_llvm_free(void *memory) { systolab_release(memory); }

void systolab_size_result(struct systolab_descriptor *result, int64_t rank, int64_t element_bytes, int64_t axis,
                          int64_t length) {
  int64_t *sizes = result->shape, *strides = result->shape + rank;
  if (result->aligned) {
    if (sizes[axis] == length) return;
    systolab_refuse("a result has the size %lld on axis %lld, but the caller's memref for it has %lld",
                    (long long)length, (long long)axis, (long long)sizes[axis]);
  }

  sizes[axis] = length;
  if (axis < rank - 1) return;
  int64_t elements = 1;
  for (int64_t i = rank - 1; i >= 0; i--) {
    strides[i] = elements;
    elements *= sizes[i];
  }
  check_limit(elements, element_bytes);
  result->allocated = result->aligned = aligned_memory(elements * element_bytes);
  result->offset = 0;
}
