/* The rules and constants of the output stage's steps. Do not edit: `make generate` writes this file from systolab/isa. */
#ifndef SYSTOLAB_NPU_MODEL_RULES_H
#define SYSTOLAB_NPU_MODEL_RULES_H

#include <stdbool.h>

#include "../command.h"

/* Whether an npu with these units has a store's steps, and whether they go together, as far as their order tells. */
static inline bool npu_steps_go_together(const struct npu_store_command *store, uint32_t units) {
  if (store->shift_on && !(units & 12)) return false;
  if (store->center_on && !(units & 4)) return false;
  if (store->requantize_on && (store->rescale_on || store->normalize_on || store->row_max_on || store->row_mean_on)) return false;
  if (store->rescale_on && !(units & 8)) return false;
  if (store->rescale_on && (store->normalize_on || store->row_max_on || store->row_mean_on)) return false;
  if (store->normalize_on && !(units & 4)) return false;
  if (store->normalize_on && (store->row_max_on || store->row_mean_on)) return false;
  if (store->row_max_on && !(units & 4)) return false;
  if (store->row_max_on && (store->row_mean_on || store->clamp_on || store->add_on || store->multiply_on ||
      store->affine_on || store->lookup_on || store->exponential_on || store->row_rms_on ||
      store->narrow_on || store->row_log_sum_on)) return false;
  if (store->row_mean_on && !(units & 4)) return false;
  if (store->row_mean_on && (store->clamp_on || store->add_on || store->multiply_on || store->affine_on ||
      store->lookup_on || store->exponential_on || store->row_rms_on || store->narrow_on ||
      store->row_log_sum_on)) return false;
  if (store->add_on && (store->multiply_on || store->affine_on || store->lookup_on || store->exponential_on ||
      store->row_rms_on)) return false;
  if (store->multiply_on && !(units & 2)) return false;
  if (store->multiply_on && (store->affine_on || store->lookup_on || store->exponential_on || store->row_rms_on)) return false;
  if (store->affine_on && !(units & 4)) return false;
  if (store->affine_on && (store->lookup_on || store->exponential_on || store->row_rms_on)) return false;
  if (store->lookup_on && !(units & 1)) return false;
  if (store->lookup_on && (store->exponential_on || store->row_rms_on)) return false;
  if (store->exponential_on && !(units & 4)) return false;
  if (store->exponential_on && (store->row_rms_on)) return false;
  if (store->row_rms_on && !(units & 4)) return false;
  if (store->row_rms_on && (store->narrow_on || store->row_log_sum_on)) return false;
  if (store->narrow_on && (store->row_log_sum_on)) return false;
  if (store->narrow_on && !(store->add_on || store->multiply_on || store->affine_on || store->exponential_on)) return false;
  if (store->row_log_sum_on && !(units & 4)) return false;
  if (store->row_log_sum_on && !(store->exponential_on)) return false;
  return true;
}

/* See systolab/isa/logarithm.py. */
enum { NPU_LOG_ONE = 4096, NPU_LARGEST_POWER = 23, NPU_NORMALIZED_POWER = 15 };
static const uint8_t npu_exp_gaps[256] = {
    1, 4, 6, 8, 11, 13, 16, 18, 20, 23, 25, 27, 29, 32, 34, 36, 38, 41, 43, 45, 47, 49,
    51, 53, 55, 58, 60, 62, 64, 66, 68, 70, 72, 73, 75, 77, 79, 81, 83, 85, 87, 88, 90, 92,
    94, 95, 97, 99, 101, 102, 104, 106, 107, 109, 110, 112, 113, 115, 116, 118, 119, 121, 122, 124, 125, 127,
    128, 129, 131, 132, 133, 135, 136, 137, 138, 139, 141, 142, 143, 144, 145, 146, 147, 148, 149, 150, 151, 152,
    153, 154, 155, 156, 157, 158, 159, 160, 160, 161, 162, 163, 163, 164, 165, 166, 166, 167, 167, 168, 169, 169,
    170, 170, 171, 171, 172, 172, 172, 173, 173, 174, 174, 174, 174, 175, 175, 175, 175, 176, 176, 176, 176, 176,
    176, 176, 176, 176, 176, 176, 176, 176, 176, 176, 176, 176, 175, 175, 175, 175, 174, 174, 174, 173, 173, 173,
    172, 172, 171, 171, 170, 170, 169, 169, 168, 167, 167, 166, 165, 165, 164, 163, 162, 162, 161, 160, 159, 158,
    157, 156, 155, 154, 153, 152, 151, 150, 149, 148, 147, 145, 144, 143, 142, 140, 139, 138, 136, 135, 134, 132,
    131, 129, 128, 126, 124, 123, 121, 120, 118, 116, 114, 113, 111, 109, 107, 105, 103, 101, 100, 98, 96, 94,
    91, 89, 87, 85, 83, 81, 79, 76, 74, 72, 69, 67, 65, 62, 60, 57, 55, 52, 50, 47, 44, 42,
    39, 36, 34, 31, 28, 25, 22, 20, 17, 14, 11, 8, 5, 2,
};
static const uint8_t npu_log_gaps[256] = {
    2, 5, 9, 12, 15, 19, 22, 25, 28, 32, 35, 38, 41, 44, 47, 50, 52, 55, 58, 61, 64, 66,
    69, 71, 74, 76, 79, 81, 84, 86, 89, 91, 93, 95, 97, 100, 102, 104, 106, 108, 110, 112, 114, 116,
    117, 119, 121, 123, 125, 126, 128, 130, 131, 133, 134, 136, 137, 139, 140, 141, 143, 144, 145, 147, 148, 149,
    150, 151, 153, 154, 155, 156, 157, 158, 159, 160, 160, 161, 162, 163, 164, 165, 165, 166, 167, 167, 168, 169,
    169, 170, 170, 171, 171, 172, 172, 173, 173, 173, 174, 174, 174, 175, 175, 175, 175, 176, 176, 176, 176, 176,
    176, 176, 176, 176, 176, 176, 176, 176, 176, 176, 176, 176, 175, 175, 175, 175, 174, 174, 174, 174, 173, 173,
    172, 172, 172, 171, 171, 170, 170, 169, 169, 168, 168, 167, 166, 166, 165, 164, 164, 163, 162, 162, 161, 160,
    159, 158, 158, 157, 156, 155, 154, 153, 152, 151, 150, 149, 148, 147, 146, 145, 144, 143, 142, 141, 140, 139,
    137, 136, 135, 134, 133, 131, 130, 129, 128, 126, 125, 124, 122, 121, 120, 118, 117, 115, 114, 113, 111, 110,
    108, 107, 105, 104, 102, 100, 99, 97, 96, 94, 92, 91, 89, 87, 86, 84, 82, 81, 79, 77, 75, 74,
    72, 70, 68, 66, 64, 63, 61, 59, 57, 55, 53, 51, 49, 47, 45, 43, 41, 39, 37, 35, 33, 31,
    29, 27, 25, 23, 21, 19, 16, 14, 12, 10, 8, 6, 3, 1,
};

#endif
