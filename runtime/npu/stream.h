/* Runs commands that were recorded at compile time. Only generated code calls these functions.
 *
 * A function opens its stream, binds its arguments, submits and waits in turns until the last mark, and closes it.
 * The calls of npu.h may come before and after, but not in between.
 */
#ifndef SYSTOLAB_NPU_STREAM_H
#define SYSTOLAB_NPU_STREAM_H

#include "command.h"
#include "marks.h"

/* The base registers of a stream. Its arguments have the rest. */
enum { NPU_WEIGHTS_BASE = 1, NPU_ARENA_BASE, NPU_FIRST_ARGUMENT_BASE };

enum { NPU_CONSTANTS_CLEANED = 1 << NPU_FIRST_ARGUMENT_BASE };

/* The end of a batch of commands. */
struct npu_mark {
  uint32_t slots[NPU_ENGINES]; /* of each engine, up to and including this mark */
  int32_t op;
  int64_t macs; /* that `op` asks for, at its first mark */
  uint32_t command_bytes, unused;
};

/* The start of a recording, which is aligned to a slot. The slots follow the marks. */
struct npu_stream {
  uint32_t geometry;            /* the register GEOMETRY of the device that it was recorded for */
  uint32_t bytes;               /* of the whole recording */
  uint32_t queues[NPU_ENGINES]; /* where each engine's slots begin in it */
  uint32_t mark_count;
  struct npu_mark marks[];
};

/* What a stream keeps from one call to the next. It starts as zeros. */
struct npu_stream_state {
  uint32_t placed;                          /* a bit for each of `copies` that exists, and NPU_CONSTANTS_CLEANED */
  uint32_t copies[NPU_FIRST_ARGUMENT_BASE]; /* in DMA memory, of the recording, the weights and the arena */
};

/* Returns where the host finds the arena: at `arena` if the npu can reach that, and otherwise in DMA memory. */
void *npu_stream_open(const struct npu_stream *stream, struct npu_stream_state *state, const void *weights,
                      uint32_t weight_bytes, void *arena, uint32_t arena_bytes);

/* Gives the next base register to an argument. The npu works on a copy of it unless it may use it `in_place` and can
 * reach it.
 */
void npu_stream_bind(void *memory, uint32_t bytes, uint32_t in_place);

/* If the argument with this base register has a copy, these fill the copy from it, or it from the copy. */
void npu_stream_copy_in(uint32_t base);
void npu_stream_copy_out(uint32_t base);

/* Lets the npu run as far as this many marks, or sleeps until it has. */
void npu_stream_submit(uint32_t marks);
void npu_stream_wait(uint32_t marks);

void npu_stream_close(void);

#endif
