/* The order in which operations were charged their cycles, for the report's timeline. */
#include "account.h"
#include "libc.h"
#include "systolab/runtime.h"

enum { MAX_SPANS = 4096 };

static struct span {
  const char *device;
  int64_t op, cycles;
} spans[MAX_SPANS];
static size_t span_count;
static bool has_overflowed;

void systolab_add_span(const char *device, int64_t op, int64_t cycles) {
  if (has_overflowed || cycles == 0) return;
  struct span *last = span_count ? &spans[span_count - 1] : NULL;
  if (last && last->op == op && strcmp(last->device, device) == 0) last->cycles += cycles;
  else if (span_count < MAX_SPANS) spans[span_count++] = (struct span){device, op, cycles};
  else has_overflowed = true;
}

void systolab_write_spans(systolab_file *file) {
  for (size_t i = 0; i < span_count; ++i)
    systolab_print(file, "%s[\"%s\", %lld, %lld]", i ? ", " : "", spans[i].device, (long long)spans[i].op,
                   (long long)spans[i].cycles);
}
