/* Finds the earlier commands that a command, or the host, must wait for. */
#ifndef SYSTOLAB_NPU_HAZARDS_H
#define SYSTOLAB_NPU_HAZARDS_H

#include <stdbool.h>

#include "command.h"

/* The address spaces: the banks, and then these. */
enum { NPU_ACCUMULATORS = NPU_BANKS, NPU_MEMORY, NPU_SPACES };

/* A command that lies further back in its queue is simply waited for. */
enum { NPU_HAZARD_WINDOW = 256 };

struct npu_range {
  uint32_t begin, end;
};

/* What a command touches. Of two engines that share a space, one writes it, so any overlap is a hazard. */
struct npu_footprint {
  struct npu_range ranges[NPU_SPACES];
  uint32_t stride, width; /* unless 0: in main memory, only the first `width` bytes of every `stride` */
};

struct npu_history {
  struct npu_footprint recent[NPU_HAZARD_WINDOW];
  uint64_t issued;
  uint64_t drained;       /* `issued` when the queues were last empty */
  uint64_t awaited[NPU_ENGINES - 1]; /* the waits of the newest command, which later ones inherit */
  struct npu_range older; /* all main memory touched after `drained` by commands that `recent` has lost */
};

/* Records a command of `engine`, and fills in its waits. */
void npu_hazards_order(struct npu_history histories[NPU_ENGINES], enum npu_engine engine,
                       const struct npu_footprint *footprint, struct npu_header *header);

/* Whether a command since the last drain may touch this part of main memory. */
bool npu_hazards_touch(const struct npu_history *history, struct npu_range memory);

/* Records that every command so far has completed. */
void npu_hazards_drain(struct npu_history *history);

#endif
