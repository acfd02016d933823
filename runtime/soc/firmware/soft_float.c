/* The common cases of f32 arithmetic, in few cache lines. The linker sends each call here, and whatever has an
 * operand or a result that is subnormal, infinite or NaN goes on to the compiler's runtime. Both round to even.
 * Without an FPU, a float is passed as its bits.
 */
#include <stdint.h>

#define HOT __attribute__((section(".text.soft_float")))
#define SIGN UINT32_C(0x80000000)

uint32_t __real___addsf3(uint32_t, uint32_t), __real___mulsf3(uint32_t, uint32_t), __real___divsf3(uint32_t, uint32_t);

static uint32_t exponent_of(uint32_t bits) { return bits >> 23 & 0xff; }
static int is_normal(uint32_t exponent) { return exponent - 1 < 254; }

/* With the leading 1 in bit 31. */
static uint32_t significand_of(uint32_t bits) { return bits << 8 | SIGN; }

/* The lowest bit of `significand` is 1 if any bit below it was. A carry out of the rounding raises the exponent. */
static uint32_t rounded(uint32_t sign, uint32_t exponent, uint32_t significand) {
  const uint32_t truncated = sign + ((exponent - 1) << 23) + (significand >> 8);
  return truncated + (((significand & 0xff) + 0x7f + (truncated & 1)) >> 8);
}

HOT uint32_t __wrap___addsf3(uint32_t left, uint32_t right) {
  const int swaps = left << 1 < right << 1;
  const uint32_t large = swaps ? right : left, small = swaps ? left : right;
  uint32_t exponent = exponent_of(large);
  if (large << 1 == 0) return left & right;
  if (!is_normal(exponent)) return __real___addsf3(left, right);
  const uint32_t distance = exponent - exponent_of(small);
  if (small << 1 == 0) return large;
  if (distance == exponent) return __real___addsf3(left, right);
  if (distance > 26) return large;
  const uint32_t whole = significand_of(small) >> 1, part = whole >> distance;
  const uint32_t addend = part | (part << distance != whole);
  uint32_t sum = (significand_of(large) >> 1) + ((left ^ right) & SIGN ? -addend : addend);
  if (sum == 0) return 0;
  for (exponent++; !(sum & SIGN); exponent--) sum <<= 1;
  return is_normal(exponent) ? rounded(large & SIGN, exponent, sum) : __real___addsf3(left, right);
}

HOT uint32_t __wrap___subsf3(uint32_t left, uint32_t right) { return __wrap___addsf3(left, right ^ SIGN); }

HOT uint32_t __wrap___mulsf3(uint32_t left, uint32_t right) {
  if (is_normal(exponent_of(left)) && is_normal(exponent_of(right))) {
    const uint64_t product = (uint64_t)significand_of(left) * significand_of(right);
    const uint32_t high = (uint32_t)(product >> 32) | ((uint32_t)product != 0), is_short = !(high & SIGN);
    const uint32_t exponent = exponent_of(left) + exponent_of(right) - 126 - is_short;
    if (is_normal(exponent)) return rounded((left ^ right) & SIGN, exponent, high << is_short);
  } else if (exponent_of(left) != 0xff && exponent_of(right) != 0xff && (left << 1 == 0 || right << 1 == 0)) {
    return (left ^ right) & SIGN;
  }
  return __real___mulsf3(left, right);
}

/* Multiplying by an estimate of the reciprocal is quicker than this core's divider, which gives a bit a cycle. */
HOT uint32_t __wrap___divsf3(uint32_t left, uint32_t right) {
  if (left << 1 == 0 && is_normal(exponent_of(right))) return (left ^ right) & SIGN;
  if (!is_normal(exponent_of(left)) || !is_normal(exponent_of(right))) return __real___divsf3(left, right);
  const uint32_t divisor = significand_of(right), is_short = significand_of(left) < divisor;
  const uint32_t exponent = exponent_of(left) - exponent_of(right) + 127 - is_short;
  if (!is_normal(exponent)) return __real___divsf3(left, right);

  uint32_t reciprocal = UINT32_C(0x7504f333) - divisor; /* 2^63 / divisor, by Newton's steps from a straight line */
  for (int step = 0; step < 3; step++)
    reciprocal = (uint32_t)((uint64_t)reciprocal * ~(uint32_t)((uint64_t)reciprocal * divisor >> 32) >> 31);
  const uint32_t dividend = significand_of(left) >> 8 << is_short, short_divisor = divisor >> 8;
  /* The quotient has 26 bits. Its estimate is made too small, and the remainder corrects it. */
  uint32_t quotient = (uint32_t)((uint64_t)(dividend << 7) * reciprocal >> 32 >> 5) - 1;
  uint32_t remainder = (dividend << 25) - quotient * short_divisor;
  for (; remainder >= short_divisor; remainder -= short_divisor) quotient++;
  return rounded((left ^ right) & SIGN, exponent, quotient << 6 | (remainder != 0));
}
