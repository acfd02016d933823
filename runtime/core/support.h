/* What generated code and the runtime expect of each other, accelerators aside. */
#ifndef SYSTOLAB_SUPPORT_H
#define SYSTOLAB_SUPPORT_H

#include <stdint.h>

#include "systolab/runtime.h"

/* A memref of any rank. */
struct systolab_descriptor {
  void *allocated;
  void *aligned;
  int64_t offset;
  int64_t shape[]; /* the sizes, then the strides */
};

/* MLIR's unranked memref. */
struct systolab_unranked {
  int64_t rank;
  const struct systolab_descriptor *memref;
};

/* Defined by every compiled program (compiler/host/codegen/object_file.py). */
extern const int64_t systolab_memory_limit;
void systolab_invoke(void **arguments);

/* Calls the program's entry with the arguments in one file, and writes its results to another. */
void systolab_call_entry(const char *arguments_path, const char *results_path);

/* Memory that counts towards the limit. It never fails: past the limit the run is refused. */
void *systolab_allocate(int64_t bytes);
void systolab_release(void *memory);

/* Gives `result` this length on one axis; the entry's wrapper calls it for each axis in turn. A descriptor whose
 * `aligned` is NULL gets row-major memory that its owner must free(). Any other must fit already.
 */
void systolab_size_result(struct systolab_descriptor *result, int64_t rank, int64_t element_bytes, int64_t axis,
                          int64_t length);

#endif
