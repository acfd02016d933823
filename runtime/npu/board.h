/* All that the npu's driver needs of the system around it. A board, a simulator or a model supplies it. */
#ifndef SYSTOLAB_NPU_BOARD_H
#define SYSTOLAB_NPU_BOARD_H

#include <stdbool.h>
#include <stdint.h>

/* generated: board_counters (from systolab/isa, by `make generate`) */
/* The hardware's counters in the order of their registers, and then the bytes of commands, which the driver counts. */
enum npu_counter {
  NPU_BUSY = 0, /* cycles in which a pixel, or a beat of the depthwise unit, enters the array */
  NPU_WAIT_LOADS = 1, /* cycles in which the next compute command waits for a load */
  NPU_WAIT_STORES = 2, /* cycles in which it waits for a store and for no load, or in which the last results are on their way out */
  NPU_WAIT_WEIGHTS = 3, /* cycles in which no pixel enters because a tile of weights is on its way from the scratchpad */
  NPU_WAIT_COMMANDS = 4, /* cycles in which there is no compute command */
  NPU_BYTES_READ = 5, /* bytes that loads read, in whole beats */
  NPU_BYTES_WRITTEN = 6, /* bytes that stores write, in whole beats */
  NPU_COMMAND_BYTES,
  NPU_COUNTERS
};
/* end generated */

/* A write must not overtake earlier writes to DMA memory, and later reads of it must not overtake a read. */
uint32_t npu_board_read(uint32_t offset);
void npu_board_write(uint32_t offset, uint32_t value);

/* Returns when the interrupt, a level, is high. It may return sooner. */
void npu_board_wait(void);

/* DMA memory, aligned to 1,024 bytes. Returns false if there is too little. It is coherent, unless the board has the
 * hooks for its cache that are declared below. Then a buffer must share no line with other data, and have no dirty one.
 */
bool npu_board_allocate(uint32_t bytes, uint32_t *address);
void npu_board_free(uint32_t address);

/* The host's view of these bytes, or NULL if they are not all DMA memory. */
void *npu_board_map(uint32_t address, uint32_t bytes);

/* The operation that a command is charged to when it is queued. */
int64_t npu_board_current_op(void);

/* Takes a further share of operation `op`'s counters. A stream's last share may wait for `npu_synchronize`. */
void npu_board_account(int64_t op, const uint32_t counters[NPU_COUNTERS]);

_Noreturn void npu_board_fail(const char *subject, const char *problem);

/* ---- Optional: a board need not define the rest ---- */

/* Gives the bus address at which the npu can use these bytes where they lie, until the next call with the same
 * `base`. That is below 16. By default it returns false, and the driver works on a copy in DMA memory. Unless `base` is 0
 * or 1, the npu may write them, so they must share no line of a write-back cache with other data.
 */
bool npu_board_reach(uint32_t base, const void *memory, uint32_t bytes, uint32_t *address);

/* Operation `op` becomes the current one, and asks for `macs` further multiply-adds. By default it does nothing. */
void npu_board_begin_op(int64_t op, int64_t macs);

/* The host is about to read what the npu has written. A board whose data cache does not see those writes empties it
 * here. By default it does nothing.
 */
void npu_board_refresh(void);

/* For a write-back cache that the npu does not see; define both or neither. The first writes the lines of these bytes
 * to memory. The second drops them from the cache, and the host has not written to them since they were cleaned.
 * On such a board the host waits while a recorded stream runs, so that the two never work on the same line.
 */
void npu_board_clean(const void *memory, uint32_t bytes);
void npu_board_invalidate(void *memory, uint32_t bytes);

#endif
