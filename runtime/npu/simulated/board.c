/* The board that the three backends share: registers over the link, and DMA memory that the simulator sees too. */
#include "../board.h"

#include <stdlib.h>
#include <string.h>

#include "../command.h"
#include "protocol.h"

enum { ALIGNMENT = 1024, CYCLES_A_REQUEST = 100000 };

static uint32_t call(enum npu_request opcode, const uint32_t *request, size_t words) {
  static bool is_open;
  if (!is_open) systolab_at_exit(SYSTOLAB_EXIT_DRIVER, npu_synchronize);
  is_open = true;
  uint32_t reply = 0;
  systolab_link_call(opcode, request, words * sizeof *request, &reply, sizeof reply);
  return reply;
}

uint32_t npu_board_read(uint32_t offset) { return call(NPU_READ_REGISTER, &offset, 1); }

void npu_board_write(uint32_t offset, uint32_t value) { call(NPU_WRITE_REGISTER, (uint32_t[]){offset, value}, 2); }

/* The hardware's watchdog ends this loop if nothing else does. */
void npu_board_wait(void) {
  while (!call(NPU_AWAIT_INTERRUPT, &(uint32_t){CYCLES_A_REQUEST}, 1)) continue;
}

/* The buffers in use, by address. A new one takes the first gap that holds it. */
static struct buffer {
  uint32_t begin, end;
} *buffers;
static size_t buffer_count;

bool npu_board_allocate(uint32_t bytes, uint32_t *address) {
  uint64_t size = ((uint64_t)bytes + ALIGNMENT - (bytes != 0)) / ALIGNMENT * ALIGNMENT;
  uint64_t begin = NPU_DMA_BASE;
  size_t index = 0;
  while (index < buffer_count && begin + size > buffers[index].begin) begin = buffers[index++].end;
  if (begin + size > (uint64_t)NPU_DMA_BASE + NPU_DMA_BYTES) return false;

  struct buffer *grown = realloc(buffers, (buffer_count + 1) * sizeof *buffers);
  if (!grown) return false;
  buffers = grown;
  memmove(&buffers[index + 1], &buffers[index], (buffer_count++ - index) * sizeof *buffers);
  buffers[index] = (struct buffer){(uint32_t)begin, (uint32_t)(begin + size)};
  *address = (uint32_t)begin;
  return true;
}

void npu_board_free(uint32_t address) {
  size_t index = 0;
  while (index < buffer_count && buffers[index].begin != address) index++;
  if (index == buffer_count) npu_board_fail("a buffer to be freed", "was never allocated");
  memmove(&buffers[index], &buffers[index + 1], (--buffer_count - index) * sizeof *buffers);
}

void *npu_board_map(uint32_t address, uint32_t bytes) { return npu_dma_bytes(address, bytes); }

bool npu_board_reach(uint32_t base, const void *memory, uint32_t bytes, uint32_t *address) {
  bool simulator_is_apart = systolab_link_variable("shared_memory") != NULL;
  if (simulator_is_apart || bytes > NPU_WINDOW_BYTES) return false;
  npu_windows[base] = (struct npu_span){(uint8_t *)memory, bytes};
  *address = NPU_WINDOWS_BASE + base * NPU_WINDOW_BYTES;
  return true;
}

void npu_board_begin_op(int64_t op, int64_t macs) { systolab_account(op, macs); }

int64_t npu_board_current_op(void) { return systolab_current_op(); }

void npu_board_account(int64_t op, const uint32_t counters[NPU_COUNTERS]) {
  static const char *const names[NPU_COUNTERS] = {NPU_COUNTER_NAMES};
  int64_t cycles = 0;
  for (int cause = 0; cause < NPU_CAUSES; cause++) cycles += counters[cause];
  if (cycles) systolab_count(SYSTOLAB_DEVICE_NAME, op, "cycles", cycles);
  /* The model has no clock and no bus, so all that it can report is the commands. */
  for (int counter = cycles ? 0 : NPU_COMMAND_BYTES; counter < NPU_COUNTERS; counter++)
    systolab_count(SYSTOLAB_DEVICE_NAME, op, names[counter], counters[counter]);
}

void npu_board_fail(const char *subject, const char *problem) { systolab_fail("npu: %s %s", subject, problem); }
