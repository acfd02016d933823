/* Puts a board behind the launcher of runtime/soc, in place of a simulator.
 *
 * The shared memory is then only a copy of the board's, and the events come from the log of the board's monitor.
 */
#include <stdio.h>
#include <string.h>

#include "../../soc/launcher/launcher.h"
#include "exchange.h"

enum { LIMIT_SHIFT = 16, ENTRIES_A_REQUEST = BOARD_MOST_PAYLOAD / sizeof(struct board_entry) };

static uint32_t at_most(uint32_t count, uint32_t most) { return count < most ? count : most; }

void soc_fetch(uint32_t address, uint32_t bytes) {
  for (uint32_t count; bytes; address += count, bytes -= count) {
    count = at_most(bytes, BOARD_MOST_PAYLOAD);
    board_exchange((struct board_call){BOARD_READ, address, count, .reply = soc_bytes(address, count), .reply_bytes = count});
  }
}

void soc_store(uint32_t address, uint32_t bytes) {
  static const uint8_t zeros[BOARD_MOST_PAYLOAD];
  for (uint32_t count; bytes; address += count, bytes -= count) {
    count = at_most(bytes, BOARD_MOST_PAYLOAD);
    const uint8_t *data = soc_bytes(address, count);
    const bool clears = memcmp(data, zeros, count) == 0;
    board_exchange((struct board_call){clears ? BOARD_CLEAR : BOARD_WRITE, address, count, .payload = data,
                                       .payload_bytes = clears ? 0 : count});
  }
}

static void add_event(uint32_t kind, uint32_t value, struct soc_time time) {
  soc_shared()->events[soc_shared()->event_count++] = (struct soc_event){time, kind, value};
}

/* The log has only the low halves of the counters, but often enough that none wraps twice. */
static void catch_up(uint64_t *counter, uint32_t low) { *counter += (uint32_t)(low - (uint32_t)*counter); }

static void take_entry(const struct board_entry *entry) {
  static bool npu_works, was_lost;
  struct soc_time *now = &soc_shared()->now;
  catch_up(&now->cycles, entry->cycles);
  catch_up(&now->instructions, entry->instructions);
  catch_up(&now->npu_cycles, entry->npu_cycles);
  if (entry->lost && !was_lost)
    fprintf(stderr, "warning: the board's log is full, so the report lacks the operations after that, and their MACs;"
                    " its total of cycles is still right\n");
  was_lost = entry->lost;

  struct soc_time retired = *now;
  retired.cycles -= entry->since_retired;
  if (entry->entered) add_event(SOC_ENTERED, 0, retired);
  if (entry->returned) add_event(SOC_RETURNED, 0, retired);
  if (entry->traced) add_event(SOC_TRACED + entry->channel, entry->data, *now);
  if (entry->npu_restarted) add_event(SOC_NPU_RESTARTED, 0, *now), now->npu_cycles = 0;
  if (entry->npu_works != npu_works) add_event(SOC_NPU_WORKS, npu_works = entry->npu_works, *now);
}

static void read_log(uint32_t entries) {
  if (entries >= SOC_MOST_EVENTS / 4) systolab_fail("board: its log claims to have %u entries", entries);
  struct board_entry some[ENTRIES_A_REQUEST];
  for (uint32_t first = 0, count; first < entries; first += count) {
    count = at_most(entries - first, ENTRIES_A_REQUEST);
    board_exchange((struct board_call){BOARD_LOG, first, count, .reply = some, .reply_bytes = count * sizeof *some});
    for (uint32_t each = 0; each < count; each++) take_entry(&some[each]);
  }
}

/* SOC_RUN. A board cannot pause, so it runs until the firmware asks for something or the monitor stops it. */
void systolab_link_call(uint32_t opcode, const void *request, size_t request_bytes, void *reply, size_t reply_bytes) {
  (void)opcode, (void)request, (void)request_bytes;
  memset(reply, 0, reply_bytes);
  static bool has_started;
  struct soc_shared *chip = soc_shared();
  const uint64_t limit = (uint64_t)systolab_setting("max_cycles"), rounded = ((limit - 1) >> LIMIT_SHIFT) + 1;
  const struct board_run run = {chip->entry, rounded > UINT32_MAX ? UINT32_MAX : (uint32_t)rounded};
  struct board_stop stop;
  board_exchange((struct board_call){BOARD_RUN, has_started ? 0 : SOC_MEMORY + SOC_STACK_BYTES, 0, &run, sizeof run, &stop,
                                     sizeof stop, (double)(limit - chip->now.cycles) / (double)systolab_setting("clock_hz")});
  has_started = true;
  chip->pc = stop.pc;
  switch (stop.cause) {
    case BOARD_ASKS: read_log(stop.log_count); break;
    case BOARD_LOAD_FAILED: add_event(SOC_LOAD_FAILED, stop.fault_address, chip->now); break;
    case BOARD_STORE_FAILED: add_event(SOC_STORE_FAILED, stop.fault_address, chip->now); break;
    case BOARD_SPINS: add_event(SOC_SPINS, 0, chip->now); break;
    case BOARD_NEVER_WAKES: add_event(SOC_NEVER_WAKES, 0, chip->now); break;
    case BOARD_AT_LIMIT: chip->now.cycles = rounded << LIMIT_SHIFT; break;
    default: systolab_fail("the board was reset while the program ran; is its supply of power steady?");
  }
}
