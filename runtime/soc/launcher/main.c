/* Runs the firmware that lies beside this executable, under the same name with `.elf`. */
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "launcher.h"

enum { CYCLES_A_RUN = 100000 };

static void load_firmware(void) {
  static const char suffix[] = ".elf";
  char path[PATH_MAX + sizeof suffix];
  const ssize_t length = readlink("/proc/self/exe", path, PATH_MAX);
  if (length < 0) systolab_fail("soc: cannot tell where this executable is, and so where its firmware is");
  memcpy(path + length, suffix, sizeof suffix);
  soc_load_image(path);
}

int main(int argc, char **argv) {
  (void)argc;
  struct soc_shared *chip = soc_shared();
  const int64_t mib = systolab_setting("memory_mib");
  if (mib < 2 || mib > (int64_t)sizeof chip->memory >> 20) systolab_refuse("soc: memory_mib is out of range");
  chip->memory_bytes = (uint32_t)mib << 20;
  load_firmware();

  const uint64_t limit = (uint64_t)systolab_setting("max_cycles");
  while (chip->now.cycles < limit) {
    const uint64_t left = limit - chip->now.cycles;
    uint32_t cycles = left < CYCLES_A_RUN ? (uint32_t)left : CYCLES_A_RUN, reply;
    systolab_link_call(SOC_RUN, &cycles, sizeof cycles, &reply, sizeof reply);
    for (const struct soc_event *event = chip->events; event != chip->events + chip->event_count; event++) {
      if (event->kind == SOC_REQUEST) soc_serve(event->value, argv);
      else if (event->kind >= SOC_LOAD_FAILED) soc_fail_at_event(event);
      else soc_account(event);
    }
    chip->event_count = 0;
  }
  soc_fail_at_limit();
}
