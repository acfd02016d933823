// The `verilator` backend of every block: drives its wrapper through one call, cycle for cycle as stream_bench.sv does.
#include <cstring>

#include "protocol.h"
#include "systolab/simulation.h"

#define MODEL_OF_(device) V##device
#define MODEL_OF(device) MODEL_OF_(device)
#include SYSTOLAB_QUOTE(MODEL_OF(SYSTOLAB_DEVICE).h)

namespace {

using Simulation = systolab::Simulation<MODEL_OF(SYSTOLAB_DEVICE)>;

uint32_t xorshift(uint32_t state) {
  state ^= state << 13;
  state ^= state >> 17;
  return state ^ state << 5;
}

void write_registers(Simulation &simulation, const uint8_t *words) {
  auto &block = simulation.top();
  for (int address = 0; address < BLOCK_WORDS; ++address) {
    block.reg_write_i = 1;
    block.reg_address_i = static_cast<uint8_t>(address);
    std::memcpy(&block.reg_data_i, words + 4 * address, 4);
    simulation.tick();
  }
  block.reg_write_i = 0;
}

// Until every stream has moved its beats, or none has moved any for too long.
void move_beats(Simulation &simulation, const stream_request &request, const uint8_t *in, uint8_t *out,
                uint32_t *moved) {
  auto &block = simulation.top();
  auto *in_slots = reinterpret_cast<uint8_t *>(&block.in_data_i);
  auto *out_slots = reinterpret_cast<const uint8_t *>(&block.out_data_o);
  size_t first[BLOCK_STREAMS];  // Of each stream's beats, among those of its direction.
  uint32_t unfinished = 0;
  for (int k = 0; k < BLOCK_STREAMS; ++k) {
    first[k] = k == 0 || k == BLOCK_INPUTS ? 0 : first[k - 1] + request.beats[k - 1];
    unfinished |= (request.beats[k] != 0) << k;
  }

  uint32_t pauses = request.pauses;
  uint32_t held = 0;  // A beat that has been offered stays until it is taken.
  const int64_t patience = int64_t{BLOCK_PATIENCE} + (pauses ? STREAM_PROBE_CYCLES : 0);
  for (int64_t idle = 0; unfinished && idle < patience; pauses = xorshift(pauses)) {
    const uint32_t willing = unfinished & (held | ~pauses);
    block.in_valid_i = willing & ((1 << BLOCK_INPUTS) - 1);
    block.out_ready_i = static_cast<uint8_t>(willing >> BLOCK_INPUTS);
    block.out_final_i = 0;
    for (int k = BLOCK_INPUTS; k < BLOCK_STREAMS; ++k)
      block.out_final_i |= (moved[k] + 1 == request.beats[k]) << (k - BLOCK_INPUTS);
    for (int k = 0; k < BLOCK_INPUTS; ++k)
      if (willing >> k & 1)
        std::memcpy(in_slots + k * BLOCK_IN_BYTES, in + (first[k] + moved[k]) * BLOCK_IN_BYTES, BLOCK_IN_BYTES);

    simulation.settle();
    const uint32_t moving = willing & (block.in_ready_o | block.out_valid_o << BLOCK_INPUTS);
    for (int k = 0; k < BLOCK_STREAMS; ++k) {
      if (!(moving >> k & 1)) continue;
      if (k >= BLOCK_INPUTS)
        std::memcpy(out + (first[k] + moved[k]) * BLOCK_OUT_BYTES, out_slots + (k - BLOCK_INPUTS) * BLOCK_OUT_BYTES,
                    BLOCK_OUT_BYTES);
      if (++moved[k] == request.beats[k]) unfinished ^= 1 << k;
    }
    held = block.in_valid_i & ~moving;
    idle = moving ? 0 : idle + 1;
    simulation.rise();
  }
  block.in_valid_i = 0;
  block.out_ready_i = 0;
}

}  // namespace

void systolab_link_call(uint32_t, const void *request, size_t, void *reply, size_t) {
  Simulation &simulation = Simulation::instance();
  const auto *head = static_cast<const stream_request *>(request);
  const auto *words = reinterpret_cast<const uint8_t *>(head + 1);
  auto *outcome = static_cast<stream_reply *>(reply);
  *outcome = {};

  const uint64_t start = simulation.cycles();
  simulation.top().check_i = head->pauses != 0;
  write_registers(simulation, words);
  move_beats(simulation, *head, words + 4 * BLOCK_WORDS, reinterpret_cast<uint8_t *>(outcome + 1), outcome->moved);
  const uint64_t cycles = simulation.cycles() - start;
  std::memcpy(outcome->cycles, &cycles, sizeof cycles);
}
