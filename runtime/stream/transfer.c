/* `block_run` on the RTL backends: cuts a call's arrays into beats, and puts the beats that return together. */
#include <stdlib.h>

#include "block.h"
#include "protocol.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

enum { MOST_BYTES = 1 << 30, REQUEST_HEAD = sizeof(stream_request) + 4 * BLOCK_WORDS };

typedef struct {
  void *data;
  size_t bytes;
  size_t stream, offset, beat_bytes;
} port;

static const struct {
  size_t keep_offset, last_offset;
} streams[BLOCK_STREAMS] = {
#define STREAM(valid, keep_offset, last_offset) {keep_offset, last_offset},
#include "block_layout.h"
};

static bool is_input(size_t stream) { return (int)stream < BLOCK_INPUTS; }
static size_t slot_bytes(size_t stream) { return is_input(stream) ? BLOCK_IN_BYTES : BLOCK_OUT_BYTES; }

static size_t count_beats(const port *ports, size_t port_count, size_t stream) {
  /* With `keep`, even no bytes make a beat, which marks none. */
  size_t beats = is_input(stream) && streams[stream].keep_offset;
  for (const port *each = ports; each < ports + port_count; ++each) {
    size_t needed = each->bytes / each->beat_bytes + (each->bytes % each->beat_bytes != 0);
    if (each->stream == stream && needed > beats) beats = needed;
  }
  return beats;
}

/* Copies between a port's array and its place in each of its stream's beats. */
static void copy_port(const port *each, uint8_t *beats) {
  uint8_t *array = each->data, *place = beats + each->offset;
  for (size_t done = 0; done < each->bytes; done += each->beat_bytes, place += slot_bytes(each->stream)) {
    size_t bytes = each->bytes - done < each->beat_bytes ? each->bytes - done : each->beat_bytes;
    memcpy(is_input(each->stream) ? place : array + done, is_input(each->stream) ? array + done : place, bytes);
  }
}

static void mark_beats(const port *each, uint8_t *beats, size_t count) {
  size_t keep = streams[each->stream].keep_offset, last = streams[each->stream].last_offset;
  for (size_t byte = 0; keep && byte < each->bytes; ++byte) {
    size_t lane = byte % each->beat_bytes;
    beats[byte / each->beat_bytes * BLOCK_IN_BYTES + keep + lane / 8] |= (uint8_t)(1 << lane % 8);
  }
  if (last && count) beats[(count - 1) * BLOCK_IN_BYTES + last] = 1;
}

void block_run(const block_call *call) {
  const port ports[] = {
#define PORT(name, stream, offset, beat_bytes) \
  {(void *)call->name.data, call->name.count * sizeof *call->name.data, stream, offset, beat_bytes},
#include "block_layout.h"
  };

  stream_request head = {0};
  size_t starts[BLOCK_STREAMS], request_bytes = REQUEST_HEAD, reply_bytes = sizeof(stream_reply);
  for (size_t k = 0; k < BLOCK_STREAMS; ++k) {
    size_t beats = count_beats(ports, COUNT(ports), k), *end = is_input(k) ? &request_bytes : &reply_bytes;
    if (beats > (MOST_BYTES - *end) / slot_bytes(k))
      systolab_refuse("%s: one call can move at most 1 GiB each way", SYSTOLAB_DEVICE_NAME);
    head.beats[k] = (uint32_t)beats;
    starts[k] = *end;
    *end += beats * slot_bytes(k);
  }
  uint8_t *request = calloc(request_bytes, 1), *reply = calloc(reply_bytes, 1);
  if (!request || !reply) systolab_fail("%s: out of memory for a call", SYSTOLAB_DEVICE_NAME);

  memcpy(request, &head, sizeof head);
#define REGISTER(name, word) memcpy(request + sizeof head + 4 * word, &call->name, sizeof call->name);
#include "block_layout.h"
  for (const port *each = ports; each < ports + COUNT(ports) && is_input(each->stream); ++each) {
    copy_port(each, request + starts[each->stream]);
    mark_beats(each, request + starts[each->stream], head.beats[each->stream]);
  }

  block_move_beats((stream_request *)request, request_bytes, (stream_reply *)reply, reply_bytes);

  for (const port *each = ports; each < ports + COUNT(ports); ++each)
    if (!is_input(each->stream)) copy_port(each, reply + starts[each->stream]);
  free(request);
  free(reply);
}
