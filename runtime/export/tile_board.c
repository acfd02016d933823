/* Everything that the tile's driver needs to know about your system.
 *
 * The tile has valid/ready streams and no bus port. This file assumes a bridge of yours with two registers of 32 bits:
 * one takes the 96 words of a request, and the other gives the 64 words of the reply. Each holds the bus until it is
 * ready. driver/protocol.h has the layout of both messages, and the header of the top module the order on its streams.
 */
#include <stddef.h>
#include <stdint.h>

#ifndef BOARD_TILE_REGISTERS
#define BOARD_TILE_REGISTERS 0xa0000000u
#endif

#define BRIDGE ((volatile uint32_t *)(uintptr_t)BOARD_TILE_REGISTERS)

enum { REQUEST, REPLY };

/* Computes one tile. An exported program sends no other opcode than TILE_MATMUL. */
void systolab_tile_link_call(uint32_t opcode, const void *request, size_t request_bytes, void *reply, size_t reply_bytes) {
  (void)opcode;
  for (size_t word = 0; word < request_bytes / 4; word++) BRIDGE[REQUEST] = ((const uint32_t *)request)[word];
  for (size_t word = 0; word < reply_bytes / 4; word++) ((uint32_t *)reply)[word] = BRIDGE[REPLY];
}

/* Print the message if you have a console. This must not return. */
const char *volatile board_failure;

_Noreturn void systolab_board_fail(const char *message) {
  board_failure = message;
  __builtin_trap();
}
