/* Copying and filling by words. Each store goes to main memory, so a byte costs as much as a word. */
#include <stdint.h>
#include <string.h>

typedef uint32_t __attribute__((may_alias)) word;

/* `to` may also lie below `from` and overlap it. */
static void copy_upwards(uint8_t *to, const uint8_t *from, size_t bytes) {
  for (; bytes && (uintptr_t)to % 4; bytes--) *to++ = *from++;
  const unsigned shift = (uintptr_t)from % 4 * 8;
  if (shift == 0) {
    for (; bytes >= 16; bytes -= 16, to += 16, from += 16) {
      const word *source = (const word *)from, a = source[0], b = source[1], c = source[2], d = source[3];
      word *target = (word *)to;
      target[0] = a, target[1] = b, target[2] = c, target[3] = d;
    }
    for (; bytes >= 4; bytes -= 4, to += 4, from += 4) *(word *)to = *(const word *)from;
  } else if (bytes >= 4) {
    const word *source = (const word *)(from - shift / 8);
    for (word low = *source, high; bytes >= 4; bytes -= 4, to += 4, from += 4, low = high) {
      high = *++source;
      *(word *)to = low >> shift | high << (32 - shift);
    }
  }
  while (bytes--) *to++ = *from++;
}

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
  uint8_t *to = memory;
  const word pattern = (uint8_t)value * 0x01010101u;
  for (; bytes && (uintptr_t)to % 4; bytes--) *to++ = (uint8_t)value;
  for (; bytes >= 16; bytes -= 16, to += 16) {
    word *target = (word *)to;
    target[0] = target[1] = target[2] = target[3] = pattern;
  }
  for (; bytes >= 4; bytes -= 4, to += 4) *(word *)to = pattern;
  while (bytes--) *to++ = (uint8_t)value;
  return memory;
}
