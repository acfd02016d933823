/* What the rings and the recorded streams share: opening the device, waiting for a mark, and charging its counters. */
#ifndef SYSTOLAB_NPU_MARKS_H
#define SYSTOLAB_NPU_MARKS_H

#include <stddef.h>

#include "board.h"
#include "registers.h"

#define REGISTER(name) ((uint32_t)offsetof(npu_registers_t, name))
#define GET(value, field) (((value) & NPU_REGISTERS__##field##_bm) >> NPU_REGISTERS__##field##_bp)
#define PUT(value, field) (((uint32_t)(value) << NPU_REGISTERS__##field##_bp) & NPU_REGISTERS__##field##_bm)

/* The hardware's counters at one mark. */
struct npu_reading {
  uint32_t counters[NPU_COMMAND_BYTES];
};

extern struct npu_device {
  bool is_open;
  bool uses_rings;            /* whether the rings have had commands since the last reset or rewind */
  struct npu_reading charged; /* at the last mark that was charged */
} npu_device;

void npu_reset(void);
_Noreturn void npu_fail_with(uint32_t status);

/* Resets the device if an earlier program has used it. */
static inline void npu_open_device(void) {
  if (!npu_device.is_open && (npu_board_read(REGISTER(QUEUES)) | npu_board_read(REGISTER(STREAM)))) npu_reset();
  npu_device.is_open = true;
}

/* Sleeps until every engine has passed the oldest mark, and reads its counters. The caller then collects it. */
static inline void npu_await_mark(struct npu_reading *reading) {
  uint32_t status;
  do {
    npu_board_wait();
    status = npu_board_read(REGISTER(STATUS));
    if (GET(status, STATUS__ERROR)) npu_fail_with(status);
  } while (!GET(status, STATUS__MARKED));
  for (uint32_t i = 0; i < NPU_COMMAND_BYTES; i++) reading->counters[i] = npu_board_read(REGISTER(BUSY) + 4 * i);
}

/* Charges to `op` what was counted since the mark before. Marks must be charged in their order. */
void npu_charge_mark(int64_t op, const struct npu_reading *reading, uint32_t command_bytes);

#endif
