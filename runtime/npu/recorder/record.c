/* record FUNCTION GEOMETRY FILE: a board that keeps the driver's commands instead of running them.
 *
 * The compiler links it with the driver and with functions that make the driver's calls. This runs one of them, writes
 * the `struct npu_stream` to FILE, and prints the number of marks at the end of each part, and then the bytes of the
 * stream's state. In those calls, the top four bits of an address are the number of its base register.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../queue.h"
#include "../stream.h"

enum { WINDOW_BITS = 28, RINGS_ADDRESS = 1024 };

/* How a part ends. `Ending` in compiler/npu/dialect/streams.py says what each means. */
enum ending { SUBMITTED, AWAITED, DRAINED };

extern void (*const npu_recorded_functions[])(void);

static uint32_t geometry;
static struct npu_slot rings[NPU_ENGINES][NPU_RING_SLOTS];

static struct npu_slot *slots[NPU_ENGINES];
static uint32_t slot_counts[NPU_ENGINES], store_count;
static struct npu_mark *marks;
static uint32_t mark_count, charged_count;

static int64_t current_op = -1;
static int64_t *uncharged_macs; /* by operation */
static uint32_t op_count;

/* Makes room for element number `count`, and zeroes it. The room doubles whenever it is full. */
static void *extended(void *array, uint32_t count, size_t element_bytes) {
  if (!(count & (count - 1))) array = realloc(array, (count ? 2 * count : 1) * element_bytes);
  if (!array) npu_board_fail("the recorder", "is out of memory");
  memset((char *)array + count * element_bytes, 0, element_bytes);
  return array;
}

static void keep_slot(enum npu_engine engine) {
  uint32_t index = slot_counts[engine]++;
  union npu_command command = {0};
  memcpy(&command, &rings[engine][index % NPU_RING_SLOTS], NPU_SLOT_BYTES);
  if (engine != NPU_COMPUTE_ENGINE && command.header.opcode != NPU_OP_MARK && command.header.opcode != NPU_OP_EXTEND) {
    struct npu_region *region = engine == NPU_LOAD_ENGINE ? &command.load.region : &command.store.region;
    region->base = region->address >> WINDOW_BITS;
    region->address &= (1u << WINDOW_BITS) - 1;
    store_count += engine == NPU_STORE_ENGINE;
  }
  slots[engine] = extended(slots[engine], index, NPU_SLOT_BYTES);
  memcpy(&slots[engine][index], &command, NPU_SLOT_BYTES);
}

/* ---- The board ---- */

uint32_t npu_board_read(uint32_t offset) {
  return offset == REGISTER(GEOMETRY) ? geometry : offset == REGISTER(STATUS) ? PUT(1, STATUS__MARKED) : 0;
}

/* The driver rings the doorbell once for each batch. */
void npu_board_write(uint32_t offset, uint32_t value) {
  if (offset != REGISTER(DOORBELL)) return;
  uint32_t tails[] = {GET(value, DOORBELL__LOAD), GET(value, DOORBELL__COMPUTE), GET(value, DOORBELL__STORE)};
  for (enum npu_engine engine = 0; engine < NPU_ENGINES; engine++)
    while (slot_counts[engine] % NPU_RING_SLOTS != tails[engine]) keep_slot(engine);
  marks = extended(marks, mark_count, sizeof *marks);
  memcpy(marks[mark_count++].slots, slot_counts, sizeof slot_counts);
}

void npu_board_wait(void) {}

bool npu_board_allocate(uint32_t bytes, uint32_t *address) {
  *address = RINGS_ADDRESS;
  return bytes == sizeof rings;
}

void npu_board_free(uint32_t address) { (void)address; }

void *npu_board_map(uint32_t address, uint32_t bytes) {
  return address == RINGS_ADDRESS && bytes == sizeof rings ? rings : NULL;
}

int64_t npu_board_current_op(void) { return current_op; }

void npu_board_account(int64_t op, const uint32_t counters[NPU_COUNTERS]) {
  struct npu_mark *mark = &marks[charged_count++];
  mark->op = (int32_t)op;
  mark->command_bytes = counters[NPU_COMMAND_BYTES];
  if (op < 0) return;
  mark->macs = uncharged_macs[op];
  uncharged_macs[op] = 0;
}

void npu_board_fail(const char *subject, const char *problem) {
  fprintf(stderr, "%s %s\n", subject, problem);
  exit(1);
}

/* ---- What the recorded functions call, besides the driver ---- */

void systolab_account(int64_t op, int64_t macs) {
  while (op_count <= op) uncharged_macs = extended(uncharged_macs, op_count++, sizeof *uncharged_macs);
  uncharged_macs[current_op = op] += macs;
}

void npu_end_part(int64_t ending) {
  if (ending == DRAINED) npu_synchronize();
  else npu_queue_next_batch(current_op);
  if (ending == AWAITED) {
    struct npu_header *mark = &slots[NPU_STORE_ENGINE][slot_counts[NPU_STORE_ENGINE] - 1].header;
    mark->flags = NPU_MARK_DRAINS;
    mark->waits[0] = (uint16_t)store_count;
  }
  printf("%u\n", (unsigned)mark_count);
}

static bool write_stream(FILE *file) {
  struct npu_stream stream = {.geometry = geometry, .mark_count = mark_count};
  size_t used = sizeof stream + mark_count * sizeof *marks, padding = -used % NPU_SLOT_BYTES;
  stream.bytes = (uint32_t)(used + padding);
  for (enum npu_engine engine = 0; engine < NPU_ENGINES; engine++) {
    stream.queues[engine] = stream.bytes;
    stream.bytes += slot_counts[engine] * NPU_SLOT_BYTES;
  }
  fwrite(&stream, sizeof stream, 1, file);
  fwrite(marks, sizeof *marks, mark_count, file);
  fwrite((char[NPU_SLOT_BYTES]){0}, 1, padding, file);
  for (enum npu_engine engine = 0; engine < NPU_ENGINES; engine++)
    fwrite(slots[engine], NPU_SLOT_BYTES, slot_counts[engine], file);
  return !ferror(file) && fclose(file) == 0;
}

int main(int count, char **arguments) {
  if (count != 4) npu_board_fail("the recorder", "takes a function's number, a geometry and a file");
  geometry = (uint32_t)strtoul(arguments[2], NULL, 10);
  npu_recorded_functions[atoi(arguments[1])]();
  if (!mark_count || charged_count != mark_count) npu_board_fail("a stream", "must end with a part that is drained");

  FILE *file = fopen(arguments[3], "wb");
  if (!file || !write_stream(file)) npu_board_fail(arguments[3], "cannot be written");
  printf("%zu\n", sizeof(struct npu_stream_state));
  return 0;
}
