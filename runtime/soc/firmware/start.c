/* From the reset to `main`, and the ways in which the firmware ends. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

#include "firmware.h"
#include "os.h"
#include "systolab/runtime.h"

enum { MOST_ARGUMENTS = 16, ARGUMENT_BYTES = 16384, MOST_HOOKS = 64 };

int main(int argc, char **argv);
extern void (*const systolab_constructors[])(void), (*const systolab_constructors_end[])(void);

/* A trap never returns, so its handler may start the stack afresh. */
__asm__(
    ".section .text.start, \"ax\"\n"
    ".globl _start\n"
    "_start:\n"
    "  la sp, systolab_stack_top\n"
    "  la t0, systolab_trap\n"
    "  csrw mtvec, t0\n"
#ifdef __riscv_flen
    "  li t0, 0x2200\n" /* Turns on the units for floats and vectors. */
    "  csrs mstatus, t0\n"
#endif
#ifdef __riscv_vector
    "  vsetvli t0, zero, e8, m1, ta, ma\n" /* The emulator refuses to move whole registers until a type is set. */
#endif
    "  tail start\n"
    "  .balign 4\n"
    ".globl systolab_trap\n"
    "systolab_trap:\n"
    "  la sp, systolab_stack_top\n"
    "  csrr a0, mcause\n"
    "  csrr a1, mepc\n"
    "  csrr a2, mtval\n"
    "  tail trap\n"
    ".previous");

__attribute__((used)) static void trap(uint32_t cause, uint32_t pc, uint32_t value) {
  fflush(stdout);
  soc_request(SOC_TRAP, cause, pc, value);
}

__attribute__((used)) static void start(void) {
  static char text[ARGUMENT_BYTES], *arguments[MOST_ARGUMENTS + 1];
  soc_open_heap((uint32_t)soc_request(SOC_START, (uintptr_t)text, sizeof text, 0));
  int count = 0;
  for (char *next = text; *next && count < MOST_ARGUMENTS; next += __builtin_strlen(next) + 1) arguments[count++] = next;
  for (void (*const *each)(void) = systolab_constructors; each != systolab_constructors_end; each++) (*each)();
  exit(main(count, arguments));
}

static void (*hooks[MOST_HOOKS])(void);
static size_t hook_count;

int atexit(void (*hook)(void)) {
  if (hook_count == MOST_HOOKS) return -1;
  hooks[hook_count++] = hook;
  return 0;
}

void exit(int status) {
  while (hook_count) hooks[--hook_count]();
  systolab_os_exit(status);
}

void abort(void) { systolab_fail("the program called abort"); }

void __assert_func(const char *file, int line, const char *function, const char *condition) {
  systolab_fail("%s:%d: in %s, the assertion `%s` failed", file, line, function, condition);
}
