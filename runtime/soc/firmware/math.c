/* The functions of C23 that soft float calls and picolibc lacks. All work on the bits, which is quicker here. */
#include <math.h>
#include <stdint.h>

/* `ORDERED` makes the bits of floats compare as the floats do, with -0 below +0. */
#define ORDERED(bits, SIGN) ((bits) & (SIGN) ? ~(bits) : (bits) | (SIGN))

#define DEFINE(SUFFIX, FLOAT, BITS, FRACTION, BIAS)                                              \
  typedef union {                                                                                \
    FLOAT number;                                                                                \
    BITS bits;                                                                                   \
  } view##SUFFIX;                                                                                \
  static const BITS SIGN##SUFFIX = ~(~(BITS)0 >> 1), INFINITE##SUFFIX = (BITS)(2 * BIAS + 1) << FRACTION; \
                                                                                                 \
  FLOAT roundeven##SUFFIX(FLOAT number) {                                                        \
    const BITS bits = (view##SUFFIX){number}.bits, size = bits & ~SIGN##SUFFIX;                  \
    const int exponent = (int)(size >> FRACTION) - BIAS;                                         \
    if (exponent >= FRACTION) return size > INFINITE##SUFFIX ? number + number : number;         \
    if (exponent < 0) {                                                                          \
      const BITS one = size > (BITS)(BIAS - 1) << FRACTION ? (BITS)BIAS << FRACTION : 0;         \
      return (view##SUFFIX){.bits = (bits & SIGN##SUFFIX) | one}.number;                         \
    }                                                                                            \
    const BITS unit = (BITS)1 << (FRACTION - exponent);                                          \
    return (view##SUFFIX){.bits = (bits + unit / 2 - !(bits & unit)) & -unit}.number;            \
  }                                                                                              \
                                                                                                 \
  static FLOAT extreme##SUFFIX(FLOAT left, FLOAT right, int wants_larger) {                      \
    const BITS a = (view##SUFFIX){left}.bits, b = (view##SUFFIX){right}.bits;                    \
    if ((a & ~SIGN##SUFFIX) > INFINITE##SUFFIX) return left;                                     \
    if ((b & ~SIGN##SUFFIX) > INFINITE##SUFFIX) return right;                                    \
    return (ORDERED(a, SIGN##SUFFIX) > ORDERED(b, SIGN##SUFFIX)) == wants_larger ? left : right; \
  }                                                                                              \
                                                                                                 \
  FLOAT fmaximum##SUFFIX(FLOAT left, FLOAT right) { return extreme##SUFFIX(left, right, 1); }    \
  FLOAT fminimum##SUFFIX(FLOAT left, FLOAT right) { return extreme##SUFFIX(left, right, 0); }    \
  FLOAT fmaximum_num##SUFFIX(FLOAT left, FLOAT right) {                                          \
    return isnan(left) ? right : isnan(right) ? left : extreme##SUFFIX(left, right, 1);          \
  }                                                                                              \
  FLOAT fminimum_num##SUFFIX(FLOAT left, FLOAT right) {                                          \
    return isnan(left) ? right : isnan(right) ? left : extreme##SUFFIX(left, right, 0);          \
  }

DEFINE(f, float, uint32_t, 23, 127)
DEFINE(, double, uint64_t, 52, 1023)
