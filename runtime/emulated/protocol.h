/* What the firmware of an emulated host, its emulator and its launcher agree on. sim/emulator.py has the same numbers.
 *
 * The firmware asks the emulator for the services of soc/chip.h and for those below. The emulator passes on to the
 * launcher whatever concerns the counters or a device, because the launcher is the program that those are linked into.
 */
#ifndef SYSTOLAB_EMULATED_PROTOCOL_H
#define SYSTOLAB_EMULATED_PROTOCOL_H

#include <stdint.h>

enum emulated_service {
  EMULATED_WORK_FOR = 16, /* op: the instructions from here on are its own */
  EMULATED_ACCOUNT,       /* op, macs */
  EMULATED_COUNT,         /* op, amount; the data is the counter's name */
  EMULATED_CALL,          /* opcode; the data is the request */
  EMULATED_PUT,           /* the size of the device's shared memory, an offset in it; the data goes there */
  EMULATED_GET            /* the same; the reply comes from there */
};

/* The operation of instructions that only serve the report. */
#define EMULATED_UNCOUNTED (-2)

/* In the firmware's memory. The launcher gets these fields too, followed by the device's name and the data. */
struct emulated_request {
  int64_t service, first, second;
  uint64_t device, device_bytes, data, data_bytes, reply, reply_bytes;
};

#endif
