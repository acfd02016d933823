#include "block.h"

static resize_t registers;

/* The two source pixels around a pixel of the result, and the second one's weight in 256ths. */
typedef struct {
  uint32_t first, second, weight;
} taps;

static taps taps_at(uint32_t index, uint32_t step, uint32_t axis) {
  const int64_t exact = (int64_t)index * step + step / 2 - 0x8000;
  const uint32_t position = exact < 0 ? 0 : (uint32_t)exact, first = position >> 16;
  return (taps){first, first + (first < (axis & RESIZE__AXIS__SOURCE_LAST_bm)), position >> 8 & 0xff};
}

static uint32_t blend(uint32_t first, uint32_t second, taps at) { return first * (256 - at.weight) + second * at.weight; }

static void run(void) {
  const size_t row_bytes = registers.start & RESIZE__START__ROW_BYTES_bm;
  const size_t channels = (registers.start & RESIZE__START__CHANNELS_bm) >> RESIZE__START__CHANNELS_bp;
  const size_t rows = (registers.rows >> RESIZE__AXIS__RESULT_LAST_bp) + 1;
  const size_t columns = (registers.columns >> RESIZE__AXIS__RESULT_LAST_bp) + 1;
  const uint8_t *image = block_memory(registers.source, ((registers.rows & RESIZE__AXIS__SOURCE_LAST_bm) + 1) * row_bytes);
  uint8_t *result = block_memory(registers.destination, rows * columns * channels);
  for (size_t row = 0; row < rows; ++row) {
    const taps y = taps_at(row, registers.row_step, registers.rows);
    for (size_t byte = 0; byte < columns * channels; ++byte) {
      const taps x = taps_at(byte / channels, registers.column_step, registers.columns);
      const uint8_t *upper = image + y.first * row_bytes, *lower = image + y.second * row_bytes;
      const size_t left = x.first * channels + byte % channels, right = x.second * channels + byte % channels;
      const uint32_t sum = blend(blend(upper[left], upper[right], x), blend(lower[left], lower[right], x), y);
      *result++ = (uint8_t)((sum + 0x8000) >> 16) ^ (registers.start & RESIZE__START__CENTERED_bm ? 0x80 : 0);
    }
  }
}

void block_write(uint32_t offset, uint32_t value) {
  memcpy((char *)&registers + offset, &value, sizeof value);
  if (offset == BLOCK_REGISTER(start)) run();
}

void block_wait(void) {}
