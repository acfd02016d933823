#include "block.h"

static uint32_t axis(uint32_t source, uint32_t result) { return (source - 1) | (result - 1) << RESIZE__AXIS__RESULT_LAST_bp; }

void resize_bilinear(const uint8_t *image, int64_t height, int64_t width, int64_t channels, int64_t rows,
                     int64_t columns, int64_t centered, uint8_t *result) {
  const uint32_t row_bytes = (uint32_t)width * (uint32_t)channels;
  const uint32_t source = block_map_input(image, (size_t)height * row_bytes);
  const uint32_t destination = block_map_output(result, (size_t)rows * (size_t)columns * (size_t)channels);
  block_write(BLOCK_REGISTER(source), source);
  block_write(BLOCK_REGISTER(destination), destination);
  block_write(BLOCK_REGISTER(rows), axis(height, rows));
  block_write(BLOCK_REGISTER(columns), axis(width, columns));
  block_write(BLOCK_REGISTER(row_step), ((uint32_t)height << 16) / (uint32_t)rows);
  block_write(BLOCK_REGISTER(column_step), ((uint32_t)width << 16) / (uint32_t)columns);
  block_write(BLOCK_REGISTER(start),
              row_bytes | channels << RESIZE__START__CHANNELS_bp | centered << RESIZE__START__CENTERED_bp);
  block_wait();
  block_write(BLOCK_REGISTER(status), RESIZE__STATUS__DONE_bm);
  block_unmap(destination);
  block_unmap(source);
}
