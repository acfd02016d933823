/* The one message between a block's transport and its harness or bench: a whole call. */
#ifndef SYSTOLAB_STREAM_PROTOCOL_H
#define SYSTOLAB_STREAM_PROTOCOL_H

#include "systolab/link.h"

enum {
  STREAM_CALL = 1,
  STREAM_PROBE_CYCLES = 64,                     /* What a call with pauses adds to the patience, for its checkers. */
  BLOCK_STREAMS = BLOCK_INPUTS + BLOCK_OUTPUTS, /* The inputs come first. */
};

/* Then come BLOCK_WORDS register words, and each input's beats, of BLOCK_IN_BYTES. */
typedef struct {
  /* The state of an xorshift32 that steps once a cycle. Stream k pauses while bit k is set, so with 0 none does.
   * A call with pauses has its checkers on. */
  uint32_t pauses;
  uint32_t beats[BLOCK_STREAMS];
} stream_request;

/* Then come each output's beats, of BLOCK_OUT_BYTES: as many as were asked for. */
typedef struct {
  uint32_t cycles[2];            /* The low half first. */
  uint32_t moved[BLOCK_STREAMS]; /* Fewer beats than were asked for, if the block stalled. */
} stream_reply;

/* Has the block take the request's beats and give the reply's: over the link, or through main memory. */
#define block_move_beats SYSTOLAB_JOIN(SYSTOLAB_DEVICE, block_move_beats)
void block_move_beats(stream_request *request, size_t request_bytes, stream_reply *reply, size_t reply_bytes);

#endif
