// port.h for `--port sim`: the far end of the serial line of board_bench.sv. Its clock runs while the launcher waits.
#include <deque>

#include "Vboard.h"
#include "port.h"
#include "systolab/simulation.h"

namespace {

constexpr uint32_t kRom[] = {BOARD_ROM_WORDS};
constexpr int kBreakCycles = 1 << 15, kBootCycles = 1 << 17;

std::deque<uint8_t> received;
uint64_t line_bytes;

systolab::Simulation<Vboard> &simulation() { return systolab::Simulation<Vboard>::instance(); }

// For tests of the protocol: the setting `lose_byte` drops the byte of that number, counting both directions from 1.
bool is_lost() {
  static const uint64_t lost = systolab_setting("lose_byte");
  return ++line_bytes == lost;
}

// One cycle, in which the board's transmitter is listened to. Both ends have one clock, so no bit needs centring.
void tick(bool level) {
  static int since_start = -1;
  static unsigned bits;
  auto &board = simulation();
  board.top().rx_i = level;
  board.tick();
  if (since_start < 0 && board.top().tx_o) return;
  if (++since_start % BOARD_DIVISOR == 0) bits = (bits >> 1 | board.top().tx_o << 9);
  if (since_start < 9 * BOARD_DIVISOR) return;
  if (bits >> 9 && !is_lost()) received.push_back(static_cast<uint8_t>(bits >> 1));
  since_start = -1;
}

void hold(bool level, int cycles) {
  while (cycles--) tick(level);
}

}  // namespace

extern "C" unsigned board_rom_word(int index) { return kRom[index]; }

const char *board_port_open(void) {
  hold(false, kBreakCycles);
  hold(true, kBootCycles);
  received.clear();
  return "sim";
}

void board_port_send(const uint8_t *data, size_t bytes) {
  for (const uint8_t *byte = data; byte != data + bytes; ++byte) {
    const unsigned bits = is_lost() ? ~0u : 1u << 9 | *byte << 1;
    for (int bit = 0; bit < 10; ++bit) hold(bits >> bit & 1, BOARD_DIVISOR);
  }
}

int board_port_receive(double deadline) {
  while (received.empty()) {
    if (board_port_seconds() >= deadline) return -1;
    hold(true, 10 * BOARD_DIVISOR);
  }
  const int byte = received.front();
  received.pop_front();
  return byte;
}

double board_port_seconds(void) {
  static const double hertz = static_cast<double>(systolab_setting("clock_hz"));
  return static_cast<double>(simulation().cycles()) / hertz;
}
