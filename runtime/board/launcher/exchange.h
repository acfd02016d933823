/* Requests to a board's boot ROM. Each is sent again until a whole reply comes, and a fault ends the run. */
#ifndef SYSTOLAB_BOARD_EXCHANGE_H
#define SYSTOLAB_BOARD_EXCHANGE_H

#include <stddef.h>

#include "../protocol.h"

struct board_call {
  enum board_operation operation;
  uint32_t address, count;
  const void *payload;
  size_t payload_bytes;
  void *reply;
  size_t reply_bytes;
  double seconds; /* that the board may take, beyond the time of a reply */
};

/* The first call resets the board, and makes sure that it holds the design that this program was compiled for. */
void board_exchange(struct board_call call);

#endif
