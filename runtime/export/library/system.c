/* systolab/runtime.h for an exported program, which counts nothing and never exits. A board may replace any of it. */
#include <stdarg.h>
#include <stddef.h>

#include "systolab/runtime.h"

#define WEAK __attribute__((weak))

enum { MESSAGE_BYTES = 256 };

#if __has_include("board.h")
#include "board.h"

WEAK void systolab_account(int64_t op, int64_t macs) { npu_board_begin_op(op, macs); }
WEAK int64_t systolab_current_op(void) { return npu_board_current_op(); }
WEAK _Noreturn void systolab_board_fail(const char *message) { npu_board_fail("the program stopped:", message); }
#else
static int64_t current_op = SYSTOLAB_NO_OP;

WEAK void systolab_account(int64_t op, int64_t macs) { (void)macs, current_op = op; }
WEAK int64_t systolab_current_op(void) { return current_op; }
WEAK _Noreturn void systolab_board_fail(const char *message) { (void)message, __builtin_trap(); }
#endif

WEAK void systolab_work_for(int64_t op) { (void)op; }
WEAK bool systolab_is_counting(void) { return false; }
WEAK void systolab_at_exit(systolab_exit_stage stage, void (*hook)(void)) { (void)stage, (void)hook; }

WEAK void systolab_count(const char *device, int64_t op, const char *counter, int64_t amount) {
  (void)device, (void)op, (void)counter, (void)amount;
}

static char message[MESSAGE_BYTES];
static size_t length;

static void put(char character) {
  if (length < sizeof message - 1) message[length++] = character;
}

static void put_digits(unsigned long long number) {
  if (number >= 10) put_digits(number / 10);
  put((char)('0' + number % 10));
}

static void put_integer(long long number) {
  if (number < 0) put('-');
  put_digits(number < 0 ? -(unsigned long long)number : (unsigned long long)number);
}

/* Knows the conversions that the runtime's messages use, so that firmware needs no printf. Floats lose their fraction. */
static _Noreturn void stop(const char *format, va_list arguments) {
  for (length = 0; *format; format++) {
    if (*format != '%') {
      put(*format);
      continue;
    }
    for (format++; *format == 'l' || *format == '.' || (*format >= '0' && *format <= '9');) format++;
    if (*format == 'd') put_integer(format[-1] == 'l' ? va_arg(arguments, long long) : va_arg(arguments, int));
    if (*format == 'f' || *format == 'g') put_integer((long long)va_arg(arguments, double));
    if (*format == '%') put('%');
    if (*format == 's')
      for (const char *text = va_arg(arguments, const char *); *text; text++) put(*text);
  }
  message[length] = 0;
  systolab_board_fail(message);
}

WEAK void systolab_fail(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  stop(format, arguments);
}

WEAK void systolab_refuse(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  stop(format, arguments);
}
