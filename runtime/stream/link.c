/* Sends a call's beats over the link, for a block that has only streams and is simulated by itself. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "protocol.h"

static const char *const valids[BLOCK_STREAMS] = {
#define STREAM(valid, keep_offset, last_offset) #valid,
#include "block_layout.h"
};

/* SYSTOLAB_<NAME>_PAUSES is a seed for random pauses on every stream, to try the block's handshakes. */
static uint32_t next_pauses(void) {
  static uint32_t calls;
  const char *seed = systolab_link_variable("pauses");
  return seed && atoi(seed) ? ((uint32_t)atoi(seed) + calls++) * 0x9E3779B1u | 1 : 0;
}

static void fail_if_stalled(const stream_request *request, const stream_reply *reply) {
  if (memcmp(request->beats, reply->moved, sizeof reply->moved) == 0) return;
  fprintf(stderr, "error: %s: the RTL stalled: no beat moved for %d cycles\n", SYSTOLAB_DEVICE_NAME, BLOCK_PATIENCE);
  for (size_t k = 0; k < BLOCK_STREAMS; ++k)
    fprintf(stderr, "it %s %" PRIu32 " of %" PRIu32 " beats on the stream of %s\n", k < BLOCK_INPUTS ? "took" : "gave",
            reply->moved[k], request->beats[k], valids[k]);
  systolab_fail("--waves shows its handshakes; if it is merely slow, raise `patience` in its block.py");
}

void block_move_beats(stream_request *request, size_t request_bytes, stream_reply *reply, size_t reply_bytes) {
  request->pauses = next_pauses();
  systolab_link_call(STREAM_CALL, request, request_bytes, reply, reply_bytes);
  fail_if_stalled(request, reply);
  const int64_t cycles = (int64_t)reply->cycles[1] << 32 | reply->cycles[0];
  systolab_count(SYSTOLAB_DEVICE_NAME, systolab_current_op(), "cycles", cycles);
}
