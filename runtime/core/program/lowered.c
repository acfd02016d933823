/* Routines that lowered code calls and that the C library may lack. */
#include "libc.h"
#include "support.h"

/* A bf16 is returned in the low half of a float's register. GCC's own library has these from version 13. */
__attribute__((weak)) float __truncsfbf2(float number) {
  uint32_t bits;
  memcpy(&bits, &number, sizeof bits);
  bits = __builtin_isnan(number) ? bits >> 16 | 0x40 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
  memcpy(&number, &bits, sizeof number);
  return number;
}

/* Rounding twice is harmless if the first rounding is to odd. */
__attribute__((weak)) float __truncdfbf2(double number) {
  float rounded = (float)number;
  uint32_t bits;
  memcpy(&bits, &rounded, sizeof bits);
  if ((double)rounded != number && !__builtin_isnan(number))
    bits = (bits - (__builtin_fabs(rounded) > __builtin_fabs(number))) | 1;
  memcpy(&rounded, &bits, sizeof rounded);
  return __truncsfbf2(rounded);
}

typedef struct systolab_unranked unranked;

static void copy_axis(int64_t bytes, const unranked *from, int64_t source, const unranked *to,
                      int64_t target, int64_t axis) {
  if (axis == from->rank) {
    memmove((char *)to->memref->aligned + target * bytes, (char *)from->memref->aligned + source * bytes, (size_t)bytes);
    return;
  }
  const int64_t *sizes = from->memref->shape, stride = from->rank + axis;
  if (sizes[axis] != to->memref->shape[axis]) systolab_refuse("memref.copy: its operands differ in size");
  for (int64_t i = 0; i < sizes[axis]; i++) {
    copy_axis(bytes, from, source + i * sizes[stride], to, target + i * to->memref->shape[stride], axis + 1);
  }
}

/* `memref.copy` of unranked memrefs. All other copies become loops. */
__attribute__((weak)) void memrefCopy(int64_t element_bytes, const unranked *from, const unranked *to) {
  if (from->rank != to->rank) systolab_refuse("memref.copy: its operands differ in rank");
  copy_axis(element_bytes, from, from->memref->offset, to, to->memref->offset, 0);
}
