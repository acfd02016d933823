/* The npu's view of an emulated host's memory. The two have a memory each, with the same addresses, and the hooks for
 * a cache copy between them.
 */
#include "../npu/board.h"
#include "../npu/simulated/protocol.h"
#include "chip.h"
#include "firmware/emulated.h"

void *npu_board_map(uint32_t address, uint32_t bytes) {
  const bool is_memory = address >= SOC_MEMORY && address <= SOC_NPU_REGISTERS && bytes <= SOC_NPU_REGISTERS - address;
  return is_memory ? (void *)(uintptr_t)address : NULL;
}

bool npu_board_reach(uint32_t base, const void *memory, uint32_t bytes, uint32_t *address) {
  (void)base, (void)bytes;
  *address = (uint32_t)(uintptr_t)memory;
  return true;
}

void npu_board_clean(const void *memory, uint32_t bytes) {
  emulator_pass_on(EMULATED_PUT, "npu", NPU_DMA_BYTES, (intptr_t)memory - NPU_DMA_BASE, memory, bytes, NULL, 0);
}

void npu_board_invalidate(void *memory, uint32_t bytes) {
  emulator_pass_on(EMULATED_GET, "npu", NPU_DMA_BYTES, (intptr_t)memory - NPU_DMA_BASE, NULL, 0, memory, bytes);
}
