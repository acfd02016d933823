// The bytes behind npu_memory.sv, when it is a block's main memory. Each block has its own pair of these functions.
#include <cstring>

#include "protocol.h"
#include "svdpi.h"

extern "C" svBit SYSTOLAB_JOIN(SYSTOLAB_DEVICE, memory_read)(unsigned address, unsigned bytes, svBitVecVal *data) {
  const uint8_t *source = block_dma_bytes(address, bytes);
  if (source) std::memcpy(data, source, bytes);
  else std::memset(data, 0, bytes);
  return source != nullptr;
}

extern "C" svBit SYSTOLAB_JOIN(SYSTOLAB_DEVICE, memory_write)(unsigned address, unsigned bytes, const svBitVecVal *data,
                                                              unsigned long long strobe) {
  uint8_t *destination = block_dma_bytes(address, bytes);
  for (unsigned lane = 0; destination && lane < bytes; ++lane)
    if (strobe >> lane & 1) destination[lane] = static_cast<uint8_t>(data[lane / 4] >> 8 * (lane % 4));
  return destination != nullptr;
}
