/* The addresses of one block: its own registers, and then those of sim/mapped/mapped_shell.sv and its streams. */
#ifndef SYSTOLAB_MAPPED_SHELL_H
#define SYSTOLAB_MAPPED_SHELL_H

#include "block_board.h"

enum {
  BLOCK_SHELL = 0x10000,
  BLOCK_SHELL_AWAIT = BLOCK_SHELL,             /* Write an event. It reads 1, once, when that has happened. */
  BLOCK_SHELL_PAUSES = BLOCK_SHELL + 4,        /* Other than 0, the seed of random pauses on every port. */
  BLOCK_SHELL_STREAMS = BLOCK_SHELL + 0x100,   /* For each stream an address, and a count of beats that starts it. */
  BLOCK_SHELL_REGISTERS = BLOCK_SHELL + 0x400, /* The words of `Hardware.registers`. */
  BLOCK_SPAN = 0x20000
};

enum block_event { BLOCK_INTERRUPT = 1, BLOCK_STREAMS_DONE = 2 };

#define block_bus_read SYSTOLAB_JOIN(SYSTOLAB_DEVICE, block_bus_read)
#define block_bus_write SYSTOLAB_JOIN(SYSTOLAB_DEVICE, block_bus_write)
#define block_bus_sleep SYSTOLAB_JOIN(SYSTOLAB_DEVICE, block_bus_sleep)

/* The simulated host and the chip's firmware each define these. A sleep may end before the awaited event. */
uint32_t block_bus_read(uint32_t address);
void block_bus_write(uint32_t address, uint32_t word);
void block_bus_sleep(void);

/* The shell's watchdog ends this loop if the block stalls. */
static inline void block_await(enum block_event event) {
  block_bus_write(BLOCK_SHELL_AWAIT, event);
  do block_bus_sleep();
  while (!block_bus_read(BLOCK_SHELL_AWAIT));
}

#endif
