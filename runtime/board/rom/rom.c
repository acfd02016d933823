/* A board's boot ROM: it initializes the SDRAM, and then serves the launcher's requests, which ../protocol.h lists.
 *
 * The firmware calls it whenever it has a request of its own for the launcher. It always uses the firmware's stack.
 */
#include <stdbool.h>

#include "../../soc/firmware/firmware.h"
#include "../protocol.h"
#include "registers.h"

/* An SDR SDRAM needs up to 200 us of a running clock, then 8 refreshes. The waits suffice up to 100 MHz. */
enum { POWER_UP_CYCLES = 20000, COMMAND_CYCLES = 16, REFRESHES = 8, ALL_BANKS = 1 << 10, CAS_LATENCY_2 = 2 << 4 };
enum { HEADER_WORDS = sizeof(struct board_request) / 4, ENTRY_WORDS = sizeof(struct board_entry) / 4 };

extern const struct {
  uint32_t divisor;
  char design[BOARD_DESIGN_BYTES];
} rom_settings;

/* The second word is SOC_ROM_SERVE. */
__asm__(
    ".section .text.start, \"ax\"\n"
    ".globl _start\n"
    "_start:\n"
    "  j 1f\n"
    "  j serve_firmware\n"
    "1:\n"
    "  call initialize_sdram\n"
    "  li sp, 0x40100000\n"
    "  j boot\n"
    ".previous");

/* ---- The SDRAM. There is no stack yet, so this is one function that calls none. ---- */

__attribute__((always_inline)) static inline void command(uint32_t bits, int cycles) {
  IO[SDRAM] = CKE | bits;
  for (; cycles > 0; cycles -= 2) __asm__ volatile(""); /* A turn takes at least two cycles. */
}

__attribute__((used)) static void initialize_sdram(void) {
  command(0, POWER_UP_CYCLES);
  command(RAS | WE | ALL_BANKS, COMMAND_CYCLES);
  for (int each = 0; each < REFRESHES; each++) command(RAS | CAS, COMMAND_CYCLES);
  command(RAS | CAS | WE | CAS_LATENCY_2, COMMAND_CYCLES);
  command(ENABLE, 0);
}

/* ---- Replies ---- */

static void put(uint8_t byte) {
  while (IO[TRANSMIT]) {}
  IO[TRANSMIT] = byte;
}

static uint32_t send(uint32_t crc, const void *data, uint32_t bytes) {
  for (const uint8_t *next = data; bytes--; next++) {
    if (*next == BOARD_END || *next == BOARD_ESC) put(BOARD_ESC);
    put(*next == BOARD_END ? BOARD_ESC_END : *next == BOARD_ESC ? BOARD_ESC_ESC : *next);
    crc = board_crc(crc, *next);
  }
  return crc;
}

/* The buffer is freed first, since the next request may follow the reply at once. */
static uint32_t begin_reply(uint32_t sequence) {
  IO[RECEIVED] = 0;
  put(BOARD_END);
  return send(~UINT32_C(0), &sequence, sizeof sequence);
}

static void end_reply(uint32_t crc) {
  crc = ~crc;
  send(0, &crc, sizeof crc);
  put(BOARD_END);
}

static void report_stop(uint32_t sequence, uint32_t cause) {
  const struct board_stop stop = {cause, IO[FAULT_ADDRESS], IO[PC], IO[LOG_COUNT]};
  end_reply(send(begin_reply(sequence), &stop, sizeof stop));
}

/* ---- Requests ---- */

static void write(uint32_t address, uint32_t bytes, bool clears) {
  uint32_t done = 0;
  if (address % 4 == 0)
    for (; bytes - done >= 4; done += 4) *(volatile uint32_t *)(address + done) = clears ? 0 : FRAME[HEADER_WORDS + done / 4];
  for (; done < bytes; done++)
    *(volatile uint8_t *)(address + done) = clears ? 0 : (uint8_t)(FRAME[HEADER_WORDS + done / 4] >> done % 4 * 8);
}

static uint32_t send_log(uint32_t crc, uint32_t first, uint32_t count) {
  for (uint32_t index = first; index != first + count; index++) {
    IO[LOG_INDEX] = index;
    for (int each = 0; each < ENTRY_WORDS; each++) {
      const uint32_t word = IO[LOG_ENTRY + each];
      crc = send(crc, &word, sizeof word);
    }
  }
  return crc;
}

static void run(uint32_t sequence, uint32_t address) {
  IO[LAST_RUN] = sequence;
  IO[ENTRY] = FRAME[HEADER_WORDS];
  IO[LIMIT] = FRAME[HEADER_WORDS + 1];
  IO[LOG_COUNT] = 0;
  IO[RECEIVED] = 0;
  IO[RUNNING] = 1;
  if (!address) return;
  __asm__ volatile(".word 0x100f" ::: "memory"); /* fence.i */
  ((void (*)(void))address)();
}

/* Returns when the firmware is to go on. */
static void serve(bool has_firmware) {
  for (;;) {
    while (!IO[RECEIVED]) {}
    const struct board_request request = {FRAME[0], FRAME[1], FRAME[2], FRAME[3]};
    const uint32_t last_run = IO[LAST_RUN];
    if (request.operation == BOARD_RUN) {
      if (request.sequence == last_run) {
        report_stop(last_run, IO[CAUSE]); /* The first reply was lost. */
      } else if (!request.address && !has_firmware) {
        report_stop(request.sequence, BOARD_WAS_RESET);
      } else {
        run(request.sequence, request.address);
        return;
      }
      continue;
    }
    if (request.operation == BOARD_WRITE || request.operation == BOARD_CLEAR)
      write(request.address, request.count, request.operation == BOARD_CLEAR);
    uint32_t crc = begin_reply(request.sequence);
    if (request.operation == BOARD_HELLO) crc = send(send(crc, &last_run, 4), rom_settings.design, BOARD_DESIGN_BYTES);
    if (request.operation == BOARD_READ) crc = send(crc, (const void *)request.address, request.count);
    if (request.operation == BOARD_LOG) crc = send_log(crc, request.address, request.count);
    end_reply(crc);
  }
}

__attribute__((used)) static void serve_firmware(void) {
  IO[RUNNING] = 0;
  soc_read(SOC_FENCE);
  soc_invalidate_cache();
  report_stop(IO[LAST_RUN], BOARD_ASKS);
  serve(true);
}

/* After a restart by the monitor, the launcher is still waiting to hear why the program stopped. */
__attribute__((used)) static void boot(void) {
  IO[DIVISOR] = rom_settings.divisor;
  if (IO[CAUSE]) report_stop(IO[LAST_RUN], IO[CAUSE]);
  for (;;) serve(false);
}
