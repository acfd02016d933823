/* What the firmware of an emulated host has in place of the chip's trace port. Each driver is compiled with it. */
#ifndef SYSTOLAB_EMULATED_H
#define SYSTOLAB_EMULATED_H

#include <stddef.h>

#include "../protocol.h"
#include "systolab/runtime.h"

/* The emulator stops in this function, and serves it. The first three arguments after `service` are the request's. */
int64_t emulator_request(int64_t service, uintptr_t first, uintptr_t second, uintptr_t third);

static inline void emulator_pass_on(enum emulated_service service, const char *device, int64_t first, int64_t second,
                                    const void *data, size_t data_bytes, void *reply, size_t reply_bytes) {
  const struct emulated_request request = {
      service, first, second, (uintptr_t)device, __builtin_strlen(device), (uintptr_t)data, data_bytes, (uintptr_t)reply, reply_bytes};
  emulator_request(service, (uintptr_t)&request, 0, 0);
}

#define SYSTOLAB_UNCOUNTED(statement)           \
  do {                                          \
    systolab_work_for(EMULATED_UNCOUNTED);      \
    statement;                                  \
    systolab_work_for(systolab_current_op());   \
  } while (0)

#endif
