/* What the firmware and the launcher agree on. rtl/soc/soc_pkg.sv and firmware/firmware.ld have the addresses too. */
#ifndef SYSTOLAB_SOC_CHIP_H
#define SYSTOLAB_SOC_CHIP_H

#include <stdint.h>

/* Main memory begins with the stack, so that a stack that overflows meets nothing. The image follows, then the heap. */
#define SOC_MEMORY UINT32_C(0x40000000)
#define SOC_STACK_BYTES UINT32_C(0x100000)
#define SOC_NPU_REGISTERS UINT32_C(0x80000000)
#define SOC_BLOCKS UINT32_C(0x90000000) /* The plugins' blocks, if there are any: see ../mapped/shell.h. */

/* A read of the first returns once the interrupt is high, and of the second once every earlier store is answered. */
#define SOC_SLEEP UINT32_C(0xf0000000)
#define SOC_FENCE UINT32_C(0xf0000004)

/* On a board, the firmware calls the boot ROM here after each request, and the ROM returns once that is answered. */
#define SOC_ROM_SERVE UINT32_C(0x10000004)

/* The trace port has a word for each channel. Writing one takes a cycle, and whatever listens notes the time. */
#define SOC_TRACE UINT32_C(0xf0000000)

enum soc_channel {
  SOC_REQUEST,      /* the address of a `struct soc_request` */
  SOC_OP,           /* the core now works for this operation */
  SOC_MACS_HIGH,    /* the upper half of the next SOC_MACS, unless it is 0 */
  SOC_MACS,         /* that operation begins, and asks for so many multiply-adds */
  SOC_NPU_SHARE,    /* the words on the channels below are a further share of this operation's counters */
  SOC_NPU_COUNTERS, /* and on, in the order of `enum npu_counter` */
  SOC_CHANNELS = 32
};

/* Semihosting: what the firmware asks of the launcher. Files 1 and 2 are its stdout and stderr. */
enum soc_service {
  SOC_START,  /* buffer, bytes -> the end of main memory; the buffer gets the arguments, each with its 0, and a 0 */
  SOC_OPEN,   /* path, whether to write -> a file */
  SOC_READ,   /* file, buffer, bytes */
  SOC_WRITE,  /* file, buffer, bytes */
  SOC_CLOSE,  /* file */
  SOC_CLOCK,  /* buffer for a double, which gets the seconds since the reset */
  SOC_EXIT,   /* status */
  SOC_TRAP    /* mcause, mepc, mtval */
};

struct soc_request {
  uint32_t service;
  uint32_t arguments[3];
  int32_t result; /* negative for a failure */
  uint32_t is_done;
};

#endif
