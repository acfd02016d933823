#include "marks.h"

#include "command.h"

struct npu_device npu_device;

void npu_fail_with(uint32_t status) {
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

void npu_charge_mark(int64_t op, const struct npu_reading *reading, uint32_t command_bytes) {
  uint32_t share[NPU_COUNTERS];
  for (uint32_t i = 0; i < NPU_COMMAND_BYTES; i++) share[i] = reading->counters[i] - npu_device.charged.counters[i];
  share[NPU_COMMAND_BYTES] = command_bytes;
  npu_device.charged = *reading;
  npu_board_account(op, share);
}
