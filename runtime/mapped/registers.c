/* A block's registers and its interrupt, wherever its RTL runs. */
#include "shell.h"

static uint32_t checked(uint32_t offset) {
  if (!BLOCK_HAS_CONTROL) systolab_fail("%s: its driver uses a register, and block.py declares no `control`", SYSTOLAB_DEVICE_NAME);
  if (offset % 4 || offset >= BLOCK_SHELL)
    systolab_fail("%s: a register's offset must be a multiple of 4 below 64 KiB, not %#lx", SYSTOLAB_DEVICE_NAME, (unsigned long)offset);
  return offset;
}

uint32_t block_read(uint32_t offset) { return block_bus_read(checked(offset)); }

void block_write(uint32_t offset, uint32_t value) { block_bus_write(checked(offset), value); }

void block_wait(void) {
  if (!BLOCK_HAS_INTERRUPT) systolab_fail("%s: its driver waits, and block.py declares no `interrupt`", SYSTOLAB_DEVICE_NAME);
  block_await(BLOCK_INTERRUPT);
}
