/* The start and the end of a run, good or bad. */
#include "os.h"
#include "systolab/runtime.h"

enum { MAX_HOOKS = 128 };

static struct {
  void (*hooks[MAX_HOOKS])(void);
  size_t count;
} stages[SYSTOLAB_EXIT_STAGES];

/* A hook is forgotten before it runs, so one that fails is not run again by its own failure. */
static void run_stage(systolab_exit_stage stage) {
  while (stages[stage].count > 0) stages[stage].hooks[--stages[stage].count]();
}

static void close_devices(void) {
  run_stage(SYSTOLAB_EXIT_DRIVER);
  run_stage(SYSTOLAB_EXIT_LINK);
}

void systolab_at_exit(systolab_exit_stage stage, void (*hook)(void)) {
  if (stages[stage].count == MAX_HOOKS) systolab_fail("more than %d devices are open", MAX_HOOKS);
  stages[stage].hooks[stages[stage].count++] = hook;
  /* Registered anew each time, to run before the destructors of whatever C++ statics the device has made. */
  systolab_os_at_exit(close_devices);
}

void systolab_cancel_exit_hooks(void) {
  for (int stage = 0; stage < SYSTOLAB_EXIT_STAGES; ++stage) stages[stage].count = 0;
}

/* This skips the system's exit hooks, since one of them may be what failed. */
__attribute__((noreturn, format(printf, 2, 0))) static void stop(int status, const char *format, va_list arguments) {
  systolab_print(systolab_os_stderr(), "error: ");
  systolab_os_vprint(systolab_os_stderr(), format, arguments);
  systolab_print(systolab_os_stderr(), "\n");
  run_stage(SYSTOLAB_EXIT_LINK);
  systolab_os_exit(status);
}

void systolab_fail(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  stop(1, format, arguments);
}

void systolab_refuse(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  stop(2, format, arguments);
}
