/* What `vector.print` calls, and what programs written for upstream's runner declare, with the same output.
 * All are weak, so that a C driver may bring its own. */
#include "libc.h"
#include "os.h"
#include "support.h"

#define PRINTF(...) systolab_print(systolab_os_stdout(), __VA_ARGS__)
#define WEAK __attribute__((weak))

WEAK void printI64(int64_t number) { PRINTF("%lld", (long long)number); }
WEAK void printU64(uint64_t number) { PRINTF("%llu", (unsigned long long)number); }
WEAK void printF64(double number) { PRINTF("%g", number); }
WEAK void printF32(float number) { printF64(number); }
WEAK void printString(const char *text) { PRINTF("%s", text); }
WEAK void printOpen(void) { PRINTF("( "); }
WEAK void printClose(void) { PRINTF(" )"); }
WEAK void printComma(void) { PRINTF(", "); }
WEAK void printNewline(void) { PRINTF("\n"); }
WEAK void printFlops(double flops) { systolab_print(systolab_os_stderr(), "%f GFLOPS\n", flops / 1e9); }

WEAK void printBF16(uint16_t bits) {
  const uint32_t widened = (uint32_t)bits << 16;
  float number;
  memcpy(&number, &widened, sizeof number);
  printF64(number);
}

WEAK void printF16(uint16_t bits) {
  const int exponent = bits >> 10 & 31, fraction = bits & 1023;
  const double finite = exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);
  const double magnitude = exponent < 31 ? finite : fraction ? __builtin_nan("") : __builtin_inf();
  printF64(__builtin_copysign(magnitude, bits >> 15 ? -1 : 1));
}

WEAK double rtclock(void) { return systolab_os_seconds(); }

typedef struct systolab_unranked unranked;
typedef void print_element(const void *elements, int64_t index);

static void print_numbers(const char *name, const int64_t *numbers, int64_t count) {
  PRINTF(" %s = [", name);
  for (int64_t i = 0; i < count; i++) PRINTF("%s%lld", i ? ", " : "", (long long)numbers[i]);
  PRINTF("]");
}

static void print_axis(unranked array, int64_t axis, int64_t offset, print_element *print) {
  if (axis == array.rank) {
    print(array.memref->aligned, offset);
    return;
  }
  const int64_t size = array.memref->shape[axis], stride = array.memref->shape[array.rank + axis];
  PRINTF("[");
  for (int64_t i = 0; i < size; i++) {
    if (i) PRINTF(axis + 1 < array.rank ? ", \n%*s" : ", %*s", (int)axis + 1, "");
    print_axis(array, axis + 1, offset + i * stride, print);
  }
  PRINTF("]");
}

/* Upstream prints the address too. That would differ from run to run, and fail `--check`. */
static void print_memref(unranked array, print_element *print) {
  PRINTF("Unranked Memref rank = %lld offset = %lld", (long long)array.rank, (long long)array.memref->offset);
  print_numbers("sizes", array.memref->shape, array.rank);
  print_numbers("strides", array.memref->shape + array.rank, array.rank);
  PRINTF(array.rank ? " data = \n" : " data = \n[");
  print_axis(array, 0, array.memref->offset, print);
  PRINTF(array.rank ? "\n" : "]\n");
}

#define PRINT_MEMREF(SUFFIX, TYPE, PRINT)                                                                      \
  static void print_##SUFFIX(const void *elements, int64_t index) { PRINT(((const TYPE *)elements)[index]); } \
  WEAK void printMemref##SUFFIX(int64_t rank, const struct systolab_descriptor *memref) {                      \
    print_memref((unranked){rank, memref}, print_##SUFFIX);                                                    \
  }                                                                                                            \
  WEAK void _mlir_ciface_printMemref##SUFFIX(const unranked *array) { print_memref(*array, print_##SUFFIX); }

PRINT_MEMREF(I8, int8_t, printI64)
PRINT_MEMREF(I16, int16_t, printI64)
PRINT_MEMREF(I32, int32_t, printI64)
PRINT_MEMREF(I64, int64_t, printI64)
PRINT_MEMREF(Ind, uint64_t, printU64)
PRINT_MEMREF(F32, float, printF32)
PRINT_MEMREF(F64, double, printF64)
