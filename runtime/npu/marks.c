#include "marks.h"

#include "command.h"

#define UNROLLED _Pragma("GCC unroll 32")

struct npu_device npu_device;

/* The mark that was collected last. */
static struct {
  int64_t op;
  uint32_t command_bytes; /* 0 once it has been charged */
  uint32_t counters[NPU_COMMAND_BYTES];
} latest;
static uint32_t charged[NPU_COMMAND_BYTES]; /* the counters at the last mark that was charged */

__attribute__((weak)) void npu_board_refresh(void) {}

__attribute__((cold, noinline)) static _Noreturn void fail_with(uint32_t status) {
  static const char *const engines[] = {"the load engine", "the compute engine", "the store engine", "the queue"};
  static const char *const problems[NPU_REGISTERS__STATUS__ERROR_bm + 1] = {
      [NPU_BAD_COMMAND] = "stopped at a command that it cannot run",
      [NPU_OUT_OF_RANGE] = "stopped at an address beyond the scratchpad or the accumulators",
      [NPU_READ_ERROR] = "stopped because memory answered a read with an error",
      [NPU_WRITE_ERROR] = "stopped because memory answered a write with an error",
      [NPU_WATCHDOG] = "stopped because the watchdog saw no progress",
  };
  const char *problem = problems[GET(status, STATUS__ERROR)];
  npu_board_fail(engines[GET(status, STATUS__ENGINE)], problem ? problem : "stopped with an unknown error");
}

NPU_HOT void npu_collect_mark(int64_t op, uint32_t command_bytes, uint32_t control) {
  uint32_t status;
  do {
    npu_board_wait();
    status = npu_board_read(REGISTER(STATUS));
    if (GET(status, STATUS__ERROR)) fail_with(status);
  } while (!GET(status, STATUS__MARKED));

  /* An access to a register may wait for earlier stores to memory, so nothing is stored until the last access. */
  uint32_t counters[NPU_COMMAND_BYTES];
  UNROLLED for (uint32_t i = 0; i < NPU_COMMAND_BYTES; i++) counters[i] = npu_board_read(REGISTER(BUSY) + 4 * i);
  npu_board_write(REGISTER(CONTROL), control);
  UNROLLED for (uint32_t i = 0; i < NPU_COMMAND_BYTES; i++) latest.counters[i] = counters[i];
  latest.op = op;
  latest.command_bytes = command_bytes;
}

NPU_HOT void npu_charge_mark(void) {
  if (!latest.command_bytes) return;
  uint32_t share[NPU_COUNTERS];
  for (uint32_t i = 0; i < NPU_COMMAND_BYTES; i++) {
    share[i] = latest.counters[i] - charged[i];
    charged[i] = latest.counters[i];
  }
  share[NPU_COMMAND_BYTES] = latest.command_bytes;
  latest.command_bytes = 0;
  npu_board_account(latest.op, share);
}

void npu_forget_marks(void) {
  npu_charge_mark();
  __builtin_memset(charged, 0, sizeof charged);
}
