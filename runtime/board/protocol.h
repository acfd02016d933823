/* What the launcher and a board's boot ROM say to each other over the serial line. docs/board.md describes it.
 *
 * A frame is its bytes and their CRC-32, between two BOARD_END, with SLIP's escapes (RFC 1055). Numbers are
 * little-endian. The launcher sends a request until its reply comes, so no request does harm when it is repeated.
 */
#ifndef SYSTOLAB_BOARD_PROTOCOL_H
#define SYSTOLAB_BOARD_PROTOCOL_H

#include <stdint.h>

enum { BOARD_END = 0xc0, BOARD_ESC = 0xdb, BOARD_ESC_END = 0xdc, BOARD_ESC_ESC = 0xdd };
enum { BOARD_FRAME_BYTES = 2048, BOARD_MOST_PAYLOAD = 2000, BOARD_DESIGN_BYTES = 252 };

enum board_operation {
  BOARD_HELLO, /* -> struct board_hello */
  BOARD_WRITE, /* the payload goes to `address` */
  BOARD_CLEAR, /* `count` bytes at `address` become 0 */
  BOARD_READ,  /* -> `count` bytes from `address` */
  BOARD_LOG,   /* -> `count` times struct board_entry, from the one numbered `address` */
  BOARD_RUN    /* struct board_run -> struct board_stop, once the program stops; it starts at `address`, or goes on if 0 */
};

/* A reply is the request's `sequence`, and then its payload. */
struct board_request {
  uint32_t sequence, operation, address, count;
};

struct board_hello {
  uint32_t last_run; /* the sequence number of the last BOARD_RUN, or 0 after a reset */
  char design[BOARD_DESIGN_BYTES];
};

struct board_run {
  uint32_t entry, limit; /* for the registers of these names */
};

/* All but the last are `cause_e` of rtl/board/board_pkg.sv. */
enum board_cause {
  BOARD_ASKS,
  BOARD_LOAD_FAILED,
  BOARD_STORE_FAILED,
  BOARD_SPINS,
  BOARD_NEVER_WAKES,
  BOARD_AT_LIMIT,
  BOARD_WAS_RESET
};

struct board_stop {
  uint32_t cause, fault_address, pc, log_count;
};

/* `log_entry_t` of rtl/board/board_pkg.sv. */
struct board_entry {
  uint32_t data, cycles, instructions, npu_cycles;
  uint32_t channel : 5, traced : 1, entered : 1, returned : 1, npu_restarted : 1, npu_works : 1, lost : 1, since_retired : 12;
};

/* One byte of a CRC-32, which starts from all ones and is inverted at the end. */
static inline uint32_t board_crc(uint32_t crc, uint8_t byte) {
  crc ^= byte;
  for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (UINT32_C(0xedb88320) & -(crc & 1));
  return crc;
}

#endif
