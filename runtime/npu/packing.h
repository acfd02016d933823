/* Packs each command's fields into its words. Do not edit: `make generate` writes this file from systolab/isa.
 *
 * A small core does this far more quickly than it sets bit-fields. A store's steps are not among its fields here: its
 * words must hold them already.
 */
#ifndef SYSTOLAB_NPU_PACKING_H
#define SYSTOLAB_NPU_PACKING_H

#include "command.h"

#define NPU_LOW(value, bits) ((value) & UINT32_MAX >> (32 - (bits)))

struct npu_header_fields {
  uint32_t opcode;
  uint32_t extended;
  uint32_t flags;
  uint32_t accumulator;
  uint32_t waits[2];
};

struct npu_region_fields {
  uint32_t address;
  uint32_t row_stride;
  uint32_t plane_stride;
  uint32_t rows;
  uint32_t planes;
  uint32_t bytes;
  uint32_t base;
  uint32_t reserved;
};

struct npu_load_command_fields {
  struct npu_header_fields header;
  struct npu_region_fields region;
  uint32_t offset;
  uint32_t row_pitch;
  uint32_t plane_pitch;
};

struct npu_compute_command_fields {
  struct npu_header_fields header;
  uint32_t columns;
  uint32_t channels;
  uint32_t out_width;
  uint32_t out_height;
  uint32_t kernel_width;
  uint32_t kernel_height;
  uint32_t in_width;
  uint32_t in_height;
  uint32_t first_x;
  uint32_t first_y;
  uint32_t stride_x;
  uint32_t stride_y;
  uint32_t dilation_x;
  uint32_t dilation_y;
  uint32_t origin;
  uint32_t pixel_x_step;
  uint32_t pixel_y_step;
  uint32_t tap_x_step;
  uint32_t tap_y_step;
  uint32_t weights;
  uint32_t weight_row_pitch;
  uint32_t weight_column_pitch;
  uint32_t weight_zero;
  uint32_t input_zero;
  uint32_t extra_columns;
};

struct npu_store_command_fields {
  struct npu_header_fields header;
  struct npu_region_fields region;
  uint32_t pixels;
  uint32_t columns;
};

__attribute__((always_inline)) static inline void npu_pack_load(union npu_command *command, struct npu_load_command_fields f) {
  command->words[0] = NPU_LOW(f.header.opcode, 7) | NPU_LOW(f.header.extended, 1) << 7 | NPU_LOW(f.header.flags, 8) << 8 | NPU_LOW(f.header.accumulator, 16) << 16;
  command->words[1] = NPU_LOW(f.header.waits[0], 16) | NPU_LOW(f.header.waits[1], 16) << 16;
  command->words[2] = NPU_LOW(f.region.address, 32);
  command->words[3] = NPU_LOW(f.region.row_stride, 32);
  command->words[4] = NPU_LOW(f.region.plane_stride, 32);
  command->words[5] = NPU_LOW(f.region.rows, 16) | NPU_LOW(f.region.planes, 16) << 16;
  command->words[6] = NPU_LOW(f.region.bytes, 24) | NPU_LOW(f.region.base, 4) << 24 | NPU_LOW(f.region.reserved, 4) << 28;
  command->words[7] = NPU_LOW(f.offset, 24) | NPU_LOW(f.row_pitch, 24) << 24;
  command->words[8] = NPU_LOW(f.row_pitch, 24) >> 8 | NPU_LOW(f.plane_pitch, 24) << 16;
  command->words[9] = NPU_LOW(f.plane_pitch, 24) >> 16;
  command->words[10] = 0;
  command->words[11] = 0;
  command->words[12] = 0;
  command->words[13] = 0;
  command->words[14] = 0;
  command->words[15] = 0;
}

__attribute__((always_inline)) static inline void npu_pack_compute(union npu_command *command, struct npu_compute_command_fields f) {
  command->words[0] = NPU_LOW(f.header.opcode, 7) | NPU_LOW(f.header.extended, 1) << 7 | NPU_LOW(f.header.flags, 8) << 8 | NPU_LOW(f.header.accumulator, 16) << 16;
  command->words[1] = NPU_LOW(f.header.waits[0], 16) | NPU_LOW(f.header.waits[1], 16) << 16;
  command->words[2] = NPU_LOW(f.columns, 16) | NPU_LOW(f.channels, 16) << 16;
  command->words[3] = NPU_LOW(f.out_width, 16) | NPU_LOW(f.out_height, 16) << 16;
  command->words[4] = NPU_LOW(f.kernel_width, 16) | NPU_LOW(f.kernel_height, 16) << 16;
  command->words[5] = NPU_LOW(f.in_width, 16) | NPU_LOW(f.in_height, 16) << 16;
  command->words[6] = NPU_LOW(f.first_x, 16) | NPU_LOW(f.first_y, 16) << 16;
  command->words[7] = NPU_LOW(f.stride_x, 16) | NPU_LOW(f.stride_y, 16) << 16;
  command->words[8] = NPU_LOW(f.dilation_x, 16) | NPU_LOW(f.dilation_y, 16) << 16;
  command->words[9] = NPU_LOW(f.origin, 24) | NPU_LOW(f.pixel_x_step, 24) << 24;
  command->words[10] = NPU_LOW(f.pixel_x_step, 24) >> 8 | NPU_LOW(f.pixel_y_step, 24) << 16;
  command->words[11] = NPU_LOW(f.pixel_y_step, 24) >> 16 | NPU_LOW(f.tap_x_step, 24) << 8;
  command->words[12] = NPU_LOW(f.tap_y_step, 24) | NPU_LOW(f.weights, 24) << 24;
  command->words[13] = NPU_LOW(f.weights, 24) >> 8 | NPU_LOW(f.weight_row_pitch, 24) << 16;
  command->words[14] = NPU_LOW(f.weight_row_pitch, 24) >> 16 | NPU_LOW(f.weight_column_pitch, 24) << 8;
  command->words[15] = NPU_LOW(f.weight_zero, 24) | NPU_LOW(f.input_zero, 8) << 24;
  command->words[16] = NPU_LOW(f.extra_columns, 16);
}

__attribute__((always_inline)) static inline void npu_pack_store(union npu_command *command, struct npu_store_command_fields f) {
  command->words[0] = NPU_LOW(f.header.opcode, 7) | NPU_LOW(f.header.extended, 1) << 7 | NPU_LOW(f.header.flags, 8) << 8 | NPU_LOW(f.header.accumulator, 16) << 16;
  command->words[1] = NPU_LOW(f.header.waits[0], 16) | NPU_LOW(f.header.waits[1], 16) << 16;
  command->words[2] = NPU_LOW(f.region.address, 32);
  command->words[3] = NPU_LOW(f.region.row_stride, 32);
  command->words[4] = NPU_LOW(f.region.plane_stride, 32);
  command->words[5] = NPU_LOW(f.region.rows, 16) | NPU_LOW(f.region.planes, 16) << 16;
  command->words[6] = NPU_LOW(f.region.bytes, 24) | NPU_LOW(f.region.base, 4) << 24 | NPU_LOW(f.region.reserved, 4) << 28;
  command->words[7] = NPU_LOW(f.pixels, 16) | NPU_LOW(f.columns, 16) << 16;
}

#endif
