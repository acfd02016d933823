/* All that a memory-mapped block's driver needs of the system around it. A board or a simulator supplies it. */
#ifndef SYSTOLAB_BLOCK_BOARD_H
#define SYSTOLAB_BLOCK_BOARD_H

#include "systolab/link.h"

#define block_read SYSTOLAB_JOIN(SYSTOLAB_DEVICE, block_read)
#define block_write SYSTOLAB_JOIN(SYSTOLAB_DEVICE, block_write)
#define block_wait SYSTOLAB_JOIN(SYSTOLAB_DEVICE, block_wait)
#define block_map_input SYSTOLAB_JOIN(SYSTOLAB_DEVICE, block_map_input)
#define block_map_output SYSTOLAB_JOIN(SYSTOLAB_DEVICE, block_map_output)
#define block_unmap SYSTOLAB_JOIN(SYSTOLAB_DEVICE, block_unmap)
#define block_memory SYSTOLAB_JOIN(SYSTOLAB_DEVICE, block_memory)

enum { BLOCK_ALIGNMENT = 64, BLOCK_MOST_BUFFERS = 32 };

/* The block's registers, by their offset in bytes. A write does not overtake earlier writes to memory. */
uint32_t block_read(uint32_t offset);
void block_write(uint32_t offset, uint32_t value);

/* Returns when the interrupt, a level, is high. */
void block_wait(void);

/* Each lends a buffer to the block, and returns its bus address, a multiple of BLOCK_ALIGNMENT. The block may read
 * either kind, and write an output. The driver must leave the buffer alone until it has given that address to
 * `block_unmap`, after which it sees what the block wrote. */
uint32_t block_map_input(const void *memory, size_t bytes);
uint32_t block_map_output(void *memory, size_t bytes);
void block_unmap(uint32_t address);

/* Only for a model.c, which defines the first three functions itself: these bytes of the bus. */
void *block_memory(uint32_t address, size_t bytes);

#endif
