/* Everything that the npu's driver needs to know about your system. driver/board.h has each function's contract.
 *
 * Start with the settings below, here or with -D. The file assumes that the npu and the processor use the same
 * addresses for memory, and that these are below 4 GiB.
 */
#include "driver/board.h"

#include <stddef.h>

#include "program.h"

/* Where the npu's AXI4-Lite port lies. With an MMU, map it as device memory. */
#ifndef BOARD_NPU_REGISTERS
#define BOARD_NPU_REGISTERS 0xa0000000u
#endif

/* 1 if the npu can read the program's constants, and read and write its variables and the caller's buffers, where they
 * lie. With 0, as for constants in a flash that the npu cannot read, the driver copies all of them into `dma_memory`.
 */
#ifndef BOARD_NPU_REACHES_ALL
#define BOARD_NPU_REACHES_ALL 1
#endif

/* The data cache. NO_CACHE also suits one that is coherent with the npu's AXI4 port. */
#define NO_CACHE 0
#define ARM_CACHE 1      /* a Cortex-A's; an outer cache such as the PL310 needs its own operations below */
#define ZICBOM_CACHE 2   /* a RISC-V core's, with that extension */
#define VEXRISCV_CACHE 3 /* it writes through, and is emptied as a whole */
#ifndef BOARD_CACHE
#if defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'A'
#define BOARD_CACHE ARM_CACHE
#else
#define BOARD_CACHE NO_CACHE
#endif
#endif

#ifndef BOARD_CACHE_LINE
#define BOARD_CACHE_LINE (sizeof(void *) == 8 ? 64u : 32u)
#endif

#ifndef BOARD_DMA_BYTES
#define BOARD_DMA_BYTES (BOARD_NPU_REACHES_ALL ? PROGRAM_DMA_BYTES_IN_PLACE : PROGRAM_DMA_BYTES)
#endif

/* ---- Registers ---- */

/* Completes every earlier access, to memory or to a device, before any later one. */
static void barrier(void) {
#ifdef __riscv
  __asm__ volatile("fence" ::: "memory");
#else
  __asm__ volatile("dsb sy" ::: "memory");
#endif
}

uint32_t npu_board_read(uint32_t offset) {
  const uint32_t value = *(volatile uint32_t *)((uintptr_t)BOARD_NPU_REGISTERS + offset);
  barrier();
  return value;
}

void npu_board_write(uint32_t offset, uint32_t value) {
  barrier();
  *(volatile uint32_t *)((uintptr_t)BOARD_NPU_REGISTERS + offset) = value;
}

/* Returning at once makes the driver poll. If `irq_o` is wired to the processor, sleep here, with `wfi` or an RTOS. */
void npu_board_wait(void) {}

/* ---- DMA memory ---- */

enum { ALIGNMENT = 1024, MOST_BUFFERS = 256 };

/* If the npu reaches only one RAM, put this there with a section attribute. */
static _Alignas(ALIGNMENT) uint8_t dma_memory[BOARD_DMA_BYTES + ALIGNMENT];

/* The buffers in use, by offset. The list lies apart from them, because queued commands may still use a freed one. */
static struct buffer {
  uint32_t begin, end;
} buffers[MOST_BUFFERS];
static unsigned buffer_count;

bool npu_board_allocate(uint32_t bytes, uint32_t *address) {
  if (bytes > sizeof dma_memory || buffer_count == MOST_BUFFERS) return false;
  const uint32_t size = (bytes + ALIGNMENT - (bytes != 0)) / ALIGNMENT * ALIGNMENT;
  uint32_t begin = 0;
  unsigned index = 0;
  while (index < buffer_count && begin + size > buffers[index].begin) begin = buffers[index++].end;
  if (size > sizeof dma_memory - begin) return false;
  for (unsigned moved = buffer_count++; moved > index; moved--) buffers[moved] = buffers[moved - 1];
  buffers[index] = (struct buffer){begin, begin + size};
  *address = (uint32_t)(uintptr_t)dma_memory + begin;
  return true;
}

void npu_board_free(uint32_t address) {
  unsigned kept = 0;
  for (unsigned index = 0; index < buffer_count; index++)
    if (buffers[index].begin != address - (uint32_t)(uintptr_t)dma_memory) buffers[kept++] = buffers[index];
  buffer_count = kept;
}

void *npu_board_map(uint32_t address, uint32_t bytes) {
  const uint32_t offset = address - (uint32_t)(uintptr_t)dma_memory;
  return offset <= sizeof dma_memory && bytes <= sizeof dma_memory - offset ? dma_memory + offset : NULL;
}

/* Bases 0 and 1 are the commands and the weights, which nobody writes. Any other buffer must not share a line of a
 * write-back cache with other data, or else the driver works on a copy of it.
 */
bool npu_board_reach(uint32_t base, const void *memory, uint32_t bytes, uint32_t *address) {
  const bool writes_back = BOARD_CACHE == ARM_CACHE || BOARD_CACHE == ZICBOM_CACHE;
  if (writes_back && base > 1 && ((uintptr_t)memory | bytes) % BOARD_CACHE_LINE) return false;
  *address = (uint32_t)(uintptr_t)memory;
  return BOARD_NPU_REACHES_ALL;
}

/* ---- The data cache. A coherent board defines none of these functions. ---- */

#if BOARD_CACHE == VEXRISCV_CACHE
void npu_board_refresh(void) { __asm__ volatile(".word 0x500f" ::: "memory"); }
#elif BOARD_CACHE != NO_CACHE

#if BOARD_CACHE == ZICBOM_CACHE
#define CLEAN_LINE ".insn i 0x0f, 2, x0, %0, 1"      /* cbo.clean */
#define INVALIDATE_LINE ".insn i 0x0f, 2, x0, %0, 2" /* cbo.flush */
#elif defined(__aarch64__)
#define CLEAN_LINE "dc cvac, %0"
#define INVALIDATE_LINE "dc civac, %0"
#else
#define CLEAN_LINE "mcr p15, 0, %0, c7, c10, 1"      /* DCCMVAC */
#define INVALIDATE_LINE "mcr p15, 0, %0, c7, c14, 1" /* DCCIMVAC */
#endif

#define EACH_LINE(line) \
  for (uintptr_t line = (uintptr_t)memory / BOARD_CACHE_LINE * BOARD_CACHE_LINE; line < (uintptr_t)memory + bytes; line += BOARD_CACHE_LINE)

void npu_board_clean(const void *memory, uint32_t bytes) {
  EACH_LINE(line) __asm__ volatile(CLEAN_LINE ::"r"(line) : "memory");
  barrier();
}

void npu_board_invalidate(void *memory, uint32_t bytes) {
  EACH_LINE(line) __asm__ volatile(INVALIDATE_LINE ::"r"(line) : "memory");
  barrier();
}
#endif

/* ---- Counters and failure ---- */

/* The sums of the npu's counters, in the order of `enum npu_counter`, for a debugger or your own code to read. */
uint64_t board_counters[NPU_COUNTERS];
static int64_t current_op = -1;

void npu_board_begin_op(int64_t op, int64_t macs) { (void)macs, current_op = op; }

int64_t npu_board_current_op(void) { return current_op; }

/* To profile each layer, keep a row of sums for each `op`. */
void npu_board_account(int64_t op, const uint32_t counters[NPU_COUNTERS]) {
  (void)op;
  for (int counter = 0; counter < NPU_COUNTERS; counter++) board_counters[counter] += counters[counter];
}

/* Print the two texts, with a space between them, if you have a console. This must not return. */
const char *volatile board_failure[2];

void npu_board_fail(const char *subject, const char *problem) {
  board_failure[0] = subject, board_failure[1] = problem;
  __builtin_trap();
}
