/* A board's I/O window. rtl/board/board_pkg.sv has the same numbers, and describes each register. */
#ifndef SYSTOLAB_BOARD_REGISTERS_H
#define SYSTOLAB_BOARD_REGISTERS_H

#include <stdint.h>

#define IO ((volatile uint32_t *)0x80001000)
#define FRAME ((const volatile uint32_t *)0x80001800)

enum {
  RECEIVED,
  TRANSMIT,
  DIVISOR,
  SDRAM,
  LAST_RUN,
  RUNNING,
  ENTRY,
  LIMIT,
  CAUSE,
  FAULT_ADDRESS,
  PC,
  LOG_COUNT,
  LOG_INDEX,
  LOG_ENTRY = 16
};

/* The bits of SDRAM, above its 13 address bits. */
enum { WE = 1 << 13, CAS = 1 << 14, RAS = 1 << 15, CKE = 1 << 16, ENABLE = 1 << 17 };

#endif
