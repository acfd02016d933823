/* Copying and filling by vectors, or else by 64-bit words, which this core also takes from unaligned addresses. */
#include <stdint.h>
#include <string.h>

#ifdef __riscv_vector
#include <riscv_vector.h>

/* `to` may also lie below `from` and overlap it. */
static void copy_upwards(uint8_t *to, const uint8_t *from, size_t bytes) {
  for (size_t step; bytes; bytes -= step, to += step, from += step) {
    step = __riscv_vsetvl_e8m8(bytes);
    __riscv_vse8_v_u8m8(to, __riscv_vle8_v_u8m8(from, step), step);
  }
}

static void fill(uint8_t *to, uint8_t value, size_t bytes) {
  for (size_t step; bytes; bytes -= step, to += step) {
    step = __riscv_vsetvl_e8m8(bytes);
    __riscv_vse8_v_u8m8(to, __riscv_vmv_v_x_u8m8(value, step), step);
  }
}
#else
typedef uint64_t __attribute__((may_alias)) word;

static void copy_upwards(uint8_t *to, const uint8_t *from, size_t bytes) {
  for (; bytes >= 8; bytes -= 8, to += 8, from += 8) *(word *)to = *(const word *)from;
  while (bytes--) *to++ = *from++;
}

static void fill(uint8_t *to, uint8_t value, size_t bytes) {
  for (; bytes >= 8; bytes -= 8, to += 8) *(word *)to = value * UINT64_C(0x0101010101010101);
  while (bytes--) *to++ = value;
}
#endif

void *memcpy(void *restrict to, const void *restrict from, size_t bytes) {
  copy_upwards(to, from, bytes);
  return to;
}

void *memmove(void *to, const void *from, size_t bytes) {
  if ((uintptr_t)to - (uintptr_t)from >= bytes) copy_upwards(to, from, bytes);
  else while (bytes--) ((uint8_t *)to)[bytes] = ((const uint8_t *)from)[bytes];
  return to;
}

void *memset(void *memory, int value, size_t bytes) {
  fill(memory, (uint8_t)value, bytes);
  return memory;
}
