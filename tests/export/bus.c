/* Gives the npu's C model the memory of an emulated system. */
#include "board.h"
#include "systolab/link.h"

static uint8_t *memory;
static uint32_t first, size;

void attach(uint8_t *bytes, uint32_t address, uint32_t count) { memory = bytes, first = address, size = count; }

void *npu_board_map(uint32_t address, uint32_t bytes) {
  return address - first <= size && bytes <= size - (address - first) ? memory + (address - first) : NULL;
}

void systolab_fail(const char *format, ...) { (void)format, __builtin_trap(); }

void npu_board_fail(const char *subject, const char *problem) { (void)subject, (void)problem, __builtin_trap(); }
