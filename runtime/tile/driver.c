/* `systolic_matmul_8x8`: gathers one tile into a request, and scatters the reply. It needs no C library. */
#include "protocol.h"
#include "systolab/link.h"
#include "systolab/tile.h"

_Static_assert(sizeof(tile_request) == 384 && sizeof(tile_reply) == 256, "the wire format is fixed");

/* A host that counts its instructions leaves out those that only serve the report. */
#ifndef SYSTOLAB_UNCOUNTED
#define SYSTOLAB_UNCOUNTED(statement) statement
#endif

static bool is_open;
static bool is_counting;
static int64_t charged_op; /* The operation that the cycles since `charged_cycles` belong to. */
static uint64_t charged_cycles;

/* What the calls of that operation have moved. A tile is "the same" if it has the bytes that the call before left. */
static struct traffic {
  int64_t calls, same_a, same_b, same_c;
} traffic;
static tile_request previous; /* Its C is the reply's. */

static void count(const char *counter, int64_t amount) {
  if (amount) systolab_count(SYSTOLAB_DEVICE_NAME, charged_op, counter, amount);
}

static void charge(void) {
  uint64_t cycles;
  systolab_link_call(TILE_CYCLES, NULL, 0, &cycles, sizeof cycles);
  count("cycles", (int64_t)(cycles - charged_cycles));
  count("calls", traffic.calls);
  count("bytes_read", traffic.calls * (int64_t)sizeof(tile_request));
  count("bytes_written", traffic.calls * (int64_t)sizeof(tile_reply));
  count("same_a", traffic.same_a);
  count("same_b", traffic.same_b);
  count("same_c", traffic.same_c);
  charged_cycles = cycles;
  traffic = (struct traffic){0};
}

static bool is_same(const void *a, const void *b, size_t bytes) {
  for (size_t i = 0; i < bytes; ++i)
    if (((const char *)a)[i] != ((const char *)b)[i]) return false;
  return true;
}

static void note_call(const tile_request *request, const tile_reply *reply) {
  if (traffic.calls++) {
    traffic.same_a += is_same(request->a, previous.a, sizeof previous.a);
    traffic.same_b += is_same(request->b, previous.b, sizeof previous.b);
    traffic.same_c += is_same(request->c, previous.c, sizeof previous.c);
  }
  previous = *request;
  __builtin_memcpy(previous.c, reply->c, sizeof previous.c);
}

/* Asks for the cycles only when the operation changes, and never if nobody is counting:
 * a server of someone else's may know no opcode but TILE_MATMUL. */
static void follow_current_op(void) {
  int64_t op = systolab_current_op();
  if (!is_open) {
    is_open = true;
    is_counting = systolab_is_counting();
    if (is_counting) systolab_at_exit(SYSTOLAB_EXIT_DRIVER, charge);
  } else if (is_counting && op != charged_op) {
    charge();
  }
  charged_op = op;
}

static void check_shape(const char *operand, int64_t rows, int64_t columns) {
  if (rows != TILE_DIM || columns != TILE_DIM)
    systolab_refuse("systolic_matmul_8x8: %s is %lldx%lld, and must be 8x8", operand, (long long)rows,
                    (long long)columns);
}

/* Copies a tile between two layouts, whose strides count elements of `size` bytes. */
static inline void copy_tile(void *to, int64_t to_row_stride, int64_t to_column_stride, const void *from,
                             int64_t from_row_stride, int64_t from_column_stride, int64_t size) {
  for (int64_t row = 0; row < TILE_DIM; ++row) {
    char *to_row = (char *)to + row * to_row_stride * size;
    const char *from_row = (const char *)from + row * from_row_stride * size;
    if (to_column_stride == 1 && from_column_stride == 1) {
      __builtin_memcpy(to_row, from_row, (size_t)(TILE_DIM * size));
      continue;
    }
    for (int64_t column = 0; column < TILE_DIM; ++column)
      __builtin_memcpy(to_row + column * to_column_stride * size, from_row + column * from_column_stride * size,
                       (size_t)size);
  }
}

void systolic_matmul_8x8(const int8_t *a_allocated, const int8_t *a_aligned, int64_t a_offset, int64_t a_rows,
                         int64_t a_columns, int64_t a_row_stride, int64_t a_column_stride,
                         const int8_t *b_allocated, const int8_t *b_aligned, int64_t b_offset, int64_t b_rows,
                         int64_t b_columns, int64_t b_row_stride, int64_t b_column_stride,
                         int32_t *c_allocated, int32_t *c_aligned, int64_t c_offset, int64_t c_rows,
                         int64_t c_columns, int64_t c_row_stride, int64_t c_column_stride) {
  (void)a_allocated, (void)b_allocated, (void)c_allocated;
  check_shape("A", a_rows, a_columns);
  check_shape("B", b_rows, b_columns);
  check_shape("C", c_rows, c_columns);
  follow_current_op();

  tile_request request;
  tile_reply reply;
  copy_tile(request.a, TILE_DIM, 1, a_aligned + a_offset, a_row_stride, a_column_stride, sizeof(int8_t));
  copy_tile(request.b, TILE_DIM, 1, b_aligned + b_offset, b_row_stride, b_column_stride, sizeof(int8_t));
  copy_tile(request.c, TILE_DIM, 1, c_aligned + c_offset, c_row_stride, c_column_stride, sizeof(int32_t));
  systolab_link_call(TILE_MATMUL, &request, sizeof request, &reply, sizeof reply);
  if (is_counting) SYSTOLAB_UNCOUNTED(note_call(&request, &reply));
  copy_tile(c_aligned + c_offset, c_row_stride, c_column_stride, reply.c, TILE_DIM, 1, sizeof(int32_t));
}
