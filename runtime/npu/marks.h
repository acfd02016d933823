/* What the rings and the recorded streams share: opening the device, waiting for a mark, and charging its counters. */
#ifndef SYSTOLAB_NPU_MARKS_H
#define SYSTOLAB_NPU_MARKS_H

#include <stddef.h>

#include "board.h"
#include "registers.h"

/* What every run of a stream executes. The linker puts it together, so that it takes few misses in the cache. */
#define NPU_HOT __attribute__((hot))

#define REGISTER(name) ((uint32_t)offsetof(npu_registers_t, name))
#define GET(value, field) (((value) & NPU_REGISTERS__##field##_bm) >> NPU_REGISTERS__##field##_bp)
#define PUT(value, field) (((uint32_t)(value) << NPU_REGISTERS__##field##_bp) & NPU_REGISTERS__##field##_bm)

/* The hooks have no default. Where the board is known to lack them, NPU_IS_COHERENT=1 saves looking for them. */
#pragma weak npu_board_clean
#pragma weak npu_board_invalidate
#ifndef NPU_IS_COHERENT
#define NPU_IS_COHERENT (!npu_board_clean)
#endif

extern struct npu_device {
  bool is_open;
  bool uses_rings; /* whether the rings have had commands since the last reset or rewind */
} npu_device;

void npu_reset(void);

/* Resets the device if an earlier program has used it. */
static inline void npu_open_device(void) {
  if (!npu_device.is_open && (npu_board_read(REGISTER(QUEUES)) | npu_board_read(REGISTER(STREAM)))) npu_reset();
  npu_device.is_open = true;
}

/* Sleeps until every engine has passed the oldest mark, reads its counters for `op`, and writes `control`, which must
 * collect it. The mark before it must have been charged.
 */
void npu_collect_mark(int64_t op, uint32_t command_bytes, uint32_t control);

/* Charges the mark that was collected last, unless that has been done. */
void npu_charge_mark(void);

/* The same, before a restart clears the counters. */
void npu_forget_marks(void);

#endif
