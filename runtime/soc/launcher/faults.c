/* Says what went wrong on the core, and in which function. */
#include <stdio.h>

#include "launcher.h"

enum { MISALIGNED_JUMP = 0, ILLEGAL_INSTRUCTION = 2, BREAKPOINT = 3, MISALIGNED_LOAD = 4, MISALIGNED_STORE = 6, ECALL = 11 };

/* A frame may be large, so its first access may lie far below the stack. */
enum { LARGEST_FRAME = 1 << 29 };

static const char *place(uint32_t pc) {
  static char text[256];
  const char *function = soc_function_at(pc);
  snprintf(text, sizeof text, "pc 0x%08x%s%s", pc, function ? ", in " : "", function ? function : "");
  return text;
}

void soc_fail_at_event(const struct soc_event *event) {
  const char *where = place(soc_shared()->pc);
  if (event->kind == SOC_SPINS) systolab_fail("the program never returns: it is in an endless loop at %s", where);
  if (event->kind == SOC_NEVER_WAKES)
    systolab_fail("the program never returns: the core sleeps at %s, and the npu has no work that would wake it", where);
  if (SOC_MEMORY - 1 - event->value < LARGEST_FRAME)
    systolab_fail("the stack overflowed its %u KiB, near %s", SOC_STACK_BYTES >> 10, where);
  systolab_fail("bus fault: nothing answers a %s 0x%08x, near %s",
                event->kind == SOC_STORE_FAILED ? "store to" : "load from", event->value, where);
}

void soc_fail_at_trap(uint32_t cause, uint32_t pc, uint32_t value) {
  if (!soc_bytes(pc, 4)) systolab_fail("trap: a jump to 0x%08x, where there is no memory", pc);
  switch (cause) {
    case MISALIGNED_JUMP: systolab_fail("trap: a jump to the misaligned address 0x%08x, at %s", value, place(pc));
    case ILLEGAL_INSTRUCTION: systolab_fail("trap: the illegal instruction 0x%08x, at %s", value, place(pc));
    case BREAKPOINT: systolab_fail("trap: a breakpoint, at %s", place(pc));
    case MISALIGNED_LOAD: systolab_fail("trap: a load from the misaligned address 0x%08x, at %s", value, place(pc));
    case MISALIGNED_STORE: systolab_fail("trap: a store to the misaligned address 0x%08x, at %s", value, place(pc));
    case ECALL: systolab_fail("trap: a system call, although there is no system, at %s", place(pc));
    default: systolab_fail("trap: mcause is 0x%x and mtval 0x%08x, at %s", cause, value, place(pc));
  }
}

void soc_fail_at_limit(void) {
  systolab_fail("the program has not ended after %llu cycles, and is at %s; host.max_cycles sets this limit",
                (unsigned long long)soc_shared()->now.cycles, place(soc_shared()->pc));
}
