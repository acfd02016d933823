// The bytes behind npu_memory.sv.
#include <algorithm>
#include <cstring>

#include "protocol.h"
#include "svdpi.h"

extern "C" svBit npu_memory_read(unsigned address, unsigned bytes, svBitVecVal *data) {
  npu_span source = npu_bus_span(address);
  if (source.bytes < bytes) std::memset(data, 0, bytes);  // A window may end within a beat.
  if (source.start) std::memcpy(data, source.start, std::min(bytes, source.bytes));
  return source.start != nullptr;
}

extern "C" svBit npu_memory_write(unsigned address, unsigned bytes, const svBitVecVal *data, unsigned long long strobe) {
  npu_span destination = npu_bus_span(address);
  for (unsigned lane = 0; lane < std::min(bytes, destination.bytes); ++lane)
    if (strobe >> lane & 1) destination.start[lane] = static_cast<uint8_t>(data[lane / 4] >> 8 * (lane % 4));
  return destination.start != nullptr;
}
