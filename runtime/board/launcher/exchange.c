#include "exchange.h"

#include <stdbool.h>
#include <string.h>

#include "port.h"
#include "systolab/link.h"

enum { ATTEMPTS = 10, BITS_A_BYTE = 10, SEQUENCE_BYTES = 4, CRC_BYTES = 4 };

/* For USB's latency, and the host's. */
static const double SLACK_SECONDS = 0.2;

static const char *port;
static uint32_t sequence;
static size_t bytes_heard;

static uint32_t crc_of(const uint8_t *data, size_t bytes) {
  uint32_t crc = ~UINT32_C(0);
  while (bytes--) crc = board_crc(crc, *data++);
  return ~crc;
}

static void send_request(const struct board_call *call) {
  uint8_t frame[BOARD_FRAME_BYTES], line[2 * BOARD_FRAME_BYTES + 2], *next = line;
  const struct board_request request = {sequence, call->operation, call->address, call->count};
  const size_t bytes = sizeof request + call->payload_bytes;
  memcpy(frame, &request, sizeof request);
  if (call->payload_bytes) memcpy(frame + sizeof request, call->payload, call->payload_bytes);
  const uint32_t crc = crc_of(frame, bytes);
  memcpy(frame + bytes, &crc, CRC_BYTES);

  *next++ = BOARD_END;
  for (const uint8_t *byte = frame; byte != frame + bytes + CRC_BYTES; byte++) {
    if (*byte == BOARD_END || *byte == BOARD_ESC) *next++ = BOARD_ESC;
    *next++ = *byte == BOARD_END ? BOARD_ESC_END : *byte == BOARD_ESC ? BOARD_ESC_ESC : *byte;
  }
  *next++ = BOARD_END;
  board_port_send(line, (size_t)(next - line));
}

static bool is_reply(const uint8_t *frame, size_t bytes, const struct board_call *call) {
  if (bytes != SEQUENCE_BYTES + call->reply_bytes + CRC_BYTES) return false;
  const uint32_t crc = crc_of(frame, bytes - CRC_BYTES);
  return memcmp(frame, &sequence, SEQUENCE_BYTES) == 0 && memcmp(frame + bytes - CRC_BYTES, &crc, CRC_BYTES) == 0;
}

/* Skips damaged frames, and late replies to earlier requests. A frame may be half here at the deadline. */
static bool receive_reply(const struct board_call *call, double deadline) {
  static uint8_t frame[BOARD_FRAME_BYTES];
  static size_t bytes;
  static bool is_escaped;
  for (int byte; (byte = board_port_receive(deadline)) >= 0; is_escaped = byte == BOARD_ESC) {
    bytes_heard++;
    if (byte == BOARD_END) {
      const bool is_ours = is_reply(frame, bytes, call);
      bytes = 0;
      if (is_ours && call->reply_bytes) memcpy(call->reply, frame + SEQUENCE_BYTES, call->reply_bytes);
      if (is_ours) return true;
    } else if (byte != BOARD_ESC && bytes < sizeof frame) {
      frame[bytes++] = (uint8_t)(!is_escaped ? byte : byte == BOARD_ESC_END ? BOARD_END : BOARD_ESC);
    }
  }
  return false;
}

static bool try_exchange(const struct board_call *call) {
  const double most_bytes = 2.0 * (double)(call->payload_bytes + call->reply_bytes); /* if all are escaped */
  const double wait = SLACK_SECONDS + most_bytes * BITS_A_BYTE / (double)systolab_setting("baud");
  const double patient_until = board_port_seconds() + call->seconds;
  sequence++;
  bytes_heard = 0;
  for (int attempts = 0; attempts < ATTEMPTS; attempts += board_port_seconds() > patient_until) {
    send_request(call);
    if (receive_reply(call, board_port_seconds() + wait)) return true;
  }
  return false;
}

static void greet(void) {
  static const char advice[] = "load the top.bit that `systolab board` wrote beside this target.toml";
  struct board_hello hello;
  port = board_port_open();
  if (!try_exchange(&(struct board_call){.operation = BOARD_HELLO, .reply = &hello, .reply_bytes = sizeof hello})) {
    if (!bytes_heard) systolab_fail("%s: the port is silent: check that it is the board's, and %s", port, advice);
    systolab_fail("%s: what answers at %lld baud is not systolab's boot ROM: %s", port, (long long)systolab_setting("baud"), advice);
  }
  hello.design[sizeof hello.design - 1] = 0;
  for (char *letter = hello.design; *letter; letter++)
    if (*letter < ' ' || *letter > '~') *letter = '?';
  if (strcmp(hello.design, BOARD_DESIGN) != 0)
    systolab_fail("%s: the board holds another design's bitstream: %s\nthe board has: %s\nthe target is: %s", port, advice,
                  hello.design, BOARD_DESIGN);
  if (hello.last_run) systolab_fail("%s: a break on the line did not reset the board; load the bitstream again", port);
}

void board_exchange(struct board_call call) {
  if (!port) greet();
  if (try_exchange(&call)) return;
  if (!bytes_heard) systolab_fail("%s: the board has stopped answering", port);
  systolab_fail("%s: the line is too noisy: no whole reply came in %d attempts", port, ATTEMPTS);
}
