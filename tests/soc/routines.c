/* Holds the firmware's arithmetic, copies and heap against this machine's. The firmware's names have a prefix here. */
#define _GNU_SOURCE
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) ((condition) ? (void)0 : (printf("%s fails for %#x, %#x\n", #condition, a, b), exit(1)))

uint32_t __wrap___addsf3(uint32_t, uint32_t), __wrap___subsf3(uint32_t, uint32_t);
uint32_t __wrap___mulsf3(uint32_t, uint32_t), __wrap___divsf3(uint32_t, uint32_t);
float own_roundevenf(float);
double own_roundeven(double);
void *own_memmove(void *, const void *, size_t), *own_memset(void *, int, size_t);
void *own_aligned_alloc(size_t, size_t), own_free(void *), soc_open_heap(uintptr_t);

_Alignas(64) char systolab_heap[1 << 16];
static long general_cases;

static float number(uint32_t bits) { return (union { uint32_t bits; float number; }){bits}.number; }
static uint32_t bits(float number) { return (union { float number; uint32_t bits; }){number}.bits; }
static int same(uint32_t got, float wanted) { return got == bits(wanted) || (isnan(wanted) && isnan(number(got))); }

uint32_t __real___addsf3(uint32_t a, uint32_t b) { return general_cases++, bits(number(a) + number(b)); }
uint32_t __real___mulsf3(uint32_t a, uint32_t b) { return general_cases++, bits(number(a) * number(b)); }
uint32_t __real___divsf3(uint32_t a, uint32_t b) { return general_cases++, bits(number(a) / number(b)); }

/* Runs of equal bits make ties and carries common. */
static uint32_t draw(void) {
  const uint32_t any = (uint32_t)mrand48(), low = (1u << lrand48() % 24) - 1;
  const uint32_t fraction = (any & 1 ? any | low : any & ~low) & 0x7fffff;
  const uint32_t exponent = lrand48() % 8 ? 112 + lrand48() % 32 : lrand48() % 2 ? lrand48() % 256 : (253 + lrand48() % 6) % 256;
  return (any & 0x80000000u) | exponent << 23 | fraction;
}

static void check_arithmetic(long count) {
  for (long i = 0; i < count; i++) {
    const uint32_t a = draw(), b = i % 16 ? draw() : a + (uint32_t)(lrand48() % 5) - 2;
    CHECK(same(__wrap___addsf3(a, b), number(a) + number(b)));
    CHECK(same(__wrap___subsf3(a, b), number(a) - number(b)));
    CHECK(same(__wrap___mulsf3(a, b), number(a) * number(b)));
    CHECK(same(__wrap___divsf3(a, b), number(a) / number(b)));
    CHECK(same(bits(own_roundevenf(number(a))), rintf(number(a))));
    CHECK(isnan(number(a)) || own_roundeven(number(a)) == rint(number(a)));
  }
  const uint32_t a = (uint32_t)general_cases, b = (uint32_t)count;
  CHECK(general_cases < count);
}

static void check_copies(void) {
  _Alignas(4) unsigned char got[128], wanted[128];
  for (uint32_t a = 0; a < 24; a++)
    for (uint32_t b = 0; b < 24; b++)
      for (size_t bytes = 0; bytes < 48; bytes++) {
        for (int i = 0; i < 128; i++) got[i] = wanted[i] = (unsigned char)i;
        own_memmove(got + a, got + b, bytes), memmove(wanted + a, wanted + b, bytes);
        own_memset(got + 56 + a, (int)b, bytes), memset(wanted + 56 + a, (int)b, bytes);
        CHECK(memcmp(got, wanted, sizeof got) == 0);
      }
}

/* No two blocks overlap, and once all are freed the heap is whole again. */
static void check_heap(void) {
  static struct { unsigned char *memory; uint32_t bytes; } blocks[32];
  soc_open_heap((uintptr_t)systolab_heap + sizeof systolab_heap);
  for (int turn = 0; turn < 20000 + 32; turn++) {
    const uint32_t a = turn < 20000 ? lrand48() % 32 : turn % 32, b = 1u << lrand48() % 11;
    for (uint32_t i = 0; blocks[a].memory && i < blocks[a].bytes; i++) CHECK(blocks[a].memory[i] == a);
    own_free(blocks[a].memory);
    blocks[a].memory = turn < 20000 ? own_aligned_alloc(b, blocks[a].bytes = lrand48() % 4000) : NULL;
    CHECK((uintptr_t)blocks[a].memory % b == 0);
    if (blocks[a].memory) memset(blocks[a].memory, (int)a, blocks[a].bytes);
  }
  const uint32_t a = sizeof systolab_heap, b = 16;
  CHECK(!own_aligned_alloc(b, a) && own_aligned_alloc(b, a - b));
}

int main(int argc, char **argv) {
  srand48(argc > 1 ? atol(argv[1]) : 0);
  check_arithmetic(5000000);
  check_copies();
  check_heap();
}
