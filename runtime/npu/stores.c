/* The common stores, each as one call that names its steps. */
#include "draft.h"

static void name_bias(int64_t flags, int64_t bias, int64_t bias_pitch) {
  if (flags & NPU_BIAS) npu_step_bias(bias, bias_pitch);
}

void npu_store(int64_t flags, int64_t accumulator, int64_t height, int64_t width, int64_t columns,
               int64_t address, int64_t y_stride, int64_t x_stride, int64_t column_stride,
               int64_t bias, int64_t bias_pitch) {
  if (height && width && columns) name_bias(flags, bias, bias_pitch);
  npu_store_steps(accumulator, height, width, columns, address, y_stride, x_stride, column_stride);
}

void npu_store_quantized(int64_t flags, int64_t accumulator, int64_t height, int64_t width, int64_t columns,
                         int64_t address, int64_t y_stride, int64_t x_stride, int64_t column_stride,
                         int64_t bias, int64_t bias_pitch,
                         int64_t scale, int64_t zero, int64_t low, int64_t high) {
  if (height && width && columns) {
    npu_step_requantize(scale, (WITHIN(flags, 0, 7) & NPU_SCALE_VECTOR) != 0);
    npu_step_clamp(zero, low, high);
  }
  npu_store(flags, accumulator, height, width, columns, address, y_stride, x_stride, column_stride, bias, bias_pitch);
}

void npu_store_added(int64_t flags, int64_t accumulator, int64_t height, int64_t width, int64_t columns,
                     int64_t address, int64_t y_stride, int64_t x_stride, int64_t column_stride,
                     int64_t bias, int64_t bias_pitch,
                     int64_t scale, int64_t zero, int64_t low, int64_t high,
                     int64_t residual, int64_t residual_pitch,
                     int64_t a_zero, int64_t a_factor, int64_t b_zero, int64_t b_factor, int64_t shift,
                     int64_t sum_zero, int64_t sum_low, int64_t sum_high) {
  if (height && width && columns) {
    npu_step_add(residual, residual_pitch, a_zero, a_factor, (flags & NPU_RESIDUAL_UNSIGNED) != 0, b_zero, b_factor, shift);
    npu_step_narrow(sum_zero, sum_low, sum_high);
  }
  npu_store_quantized(flags, accumulator, height, width, columns, address, y_stride, x_stride, column_stride,
                      bias, bias_pitch, scale, zero, low, high);
}
