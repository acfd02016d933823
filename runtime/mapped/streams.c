/* Moves a call's beats through main memory, for a block that is on a bus. */
#include "../stream/protocol.h"
#include "shell.h"

void block_move_beats(stream_request *request, size_t request_bytes, stream_reply *reply, size_t reply_bytes) {
  const uint32_t *words = (const uint32_t *)(request + 1);
  for (int word = 0; word != BLOCK_WORDS; ++word) block_bus_write(BLOCK_SHELL_REGISTERS + 4 * word, words[word]);

  const uint32_t inputs = block_map_input(request, request_bytes), outputs = block_map_output(reply, reply_bytes);
  uint32_t address = inputs + sizeof *request + 4 * BLOCK_WORDS;
  for (int k = 0; k < BLOCK_STREAMS; ++k) {
    if (k == BLOCK_INPUTS) address = outputs + sizeof *reply;
    block_bus_write(BLOCK_SHELL_STREAMS + 8 * k, address);
    block_bus_write(BLOCK_SHELL_STREAMS + 8 * k + 4, request->beats[k]);
    address += request->beats[k] * (k < BLOCK_INPUTS ? BLOCK_IN_BYTES : BLOCK_OUT_BYTES);
  }
  block_await(BLOCK_STREAMS_DONE);
  block_unmap(outputs);
  block_unmap(inputs);
}
