/* npu/board.h on the chip, and the markers of systolab/runtime.h. Nothing is summed here: the launcher does that. */
#include "board.h"

#include "firmware.h"
#include "queue.h"
#include "systolab/runtime.h"

_Static_assert(SOC_NPU_COUNTERS + NPU_COUNTERS <= SOC_CHANNELS, "each counter has a channel");

static int32_t current_op = SYSTOLAB_NO_OP;

void systolab_work_for(int64_t op) { soc_trace(SOC_OP, (uint32_t)op); }

void systolab_account(int64_t op, int64_t macs) {
  current_op = (int32_t)op;
  systolab_work_for(op);
  if (macs >> 32) soc_trace(SOC_MACS_HIGH, (uint32_t)(macs >> 32));
  soc_trace(SOC_MACS, (uint32_t)macs);
}

int64_t systolab_current_op(void) { return current_op; }

uint32_t npu_board_read(uint32_t offset) { return soc_read(SOC_NPU_REGISTERS + offset); }

void npu_board_write(uint32_t offset, uint32_t value) { soc_write(SOC_NPU_REGISTERS + offset, value); }

void npu_board_wait(void) { soc_read(SOC_SLEEP); }

void npu_board_refresh(void) { soc_invalidate_cache(); }

/* Main memory ends below the registers. */
void *npu_board_map(uint32_t address, uint32_t bytes) {
  const bool is_memory = address >= SOC_MEMORY && address <= SOC_NPU_REGISTERS && bytes <= SOC_NPU_REGISTERS - address;
  return is_memory ? (void *)address : NULL;
}

bool npu_board_reach(uint32_t base, const void *memory, uint32_t bytes, uint32_t *address) {
  (void)base, (void)bytes;
  *address = (uintptr_t)memory;
  return true;
}

void npu_board_begin_op(int64_t op, int64_t macs) { systolab_account(op, macs); }

int64_t npu_board_current_op(void) { return current_op; }

void npu_board_account(int64_t op, const uint32_t counters[NPU_COUNTERS]) {
  for (int counter = 0; counter < NPU_COUNTERS; counter++) soc_trace(SOC_NPU_COUNTERS + counter, counters[counter]);
  soc_trace(SOC_NPU_SHARE, (uint32_t)op);
}

void npu_board_fail(const char *subject, const char *problem) { systolab_fail("npu: %s %s", subject, problem); }

__attribute__((constructor)) static void open_npu(void) {
  npu_queue_open();
  systolab_at_exit(SYSTOLAB_EXIT_DRIVER, npu_synchronize);
}
