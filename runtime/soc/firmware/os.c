/* core/os.h on the chip. Files, the console and the clock are the launcher's, and are reached by semihosting. */
#include "os.h"

#include <stdio.h>
#include <stdlib.h>

#include "firmware.h"
#include "systolab/runtime.h"

#ifndef SOC_IS_EMULATED
int32_t soc_request(enum soc_service service, uintptr_t first, uintptr_t second, uintptr_t third) {
  volatile struct soc_request request = {service, {first, second, third}, 0, false};
  soc_read(SOC_FENCE);
  soc_trace(SOC_REQUEST, (uintptr_t)&request);
#ifdef SOC_HAS_BOOT_ROM
  ((void (*)(void))SOC_ROM_SERVE)();
#endif
  do {
    soc_read(SOC_FENCE);
    soc_invalidate_cache();
  } while (!request.is_done);
  /* The launcher may have answered after the last invalidation, which then came too early for its other writes. */
  soc_read(SOC_FENCE);
  soc_invalidate_cache();
  return request.result;
}
#endif

/* Printed text is sent a line at a time. */
struct systolab_file {
  FILE stream;
  int32_t number;
  size_t buffered;
  char buffer[256];
};

static int flush(FILE *stream) {
  systolab_file *file = (systolab_file *)stream;
  const size_t bytes = file->buffered;
  file->buffered = 0;
  return bytes && soc_request(SOC_WRITE, (uint32_t)file->number, (uintptr_t)file->buffer, bytes) < 0 ? EOF : 0;
}

static int put(char character, FILE *stream) {
  systolab_file *file = (systolab_file *)stream;
  file->buffer[file->buffered++] = character;
  const bool is_due = character == '\n' || file->buffered == sizeof file->buffer;
  return is_due && flush(stream) ? EOF : (unsigned char)character;
}

#define FILE_NUMBERED(n) {.stream = FDEV_SETUP_STREAM(put, NULL, flush, _FDEV_SETUP_WRITE), .number = n}

static systolab_file output = FILE_NUMBERED(1), errors = FILE_NUMBERED(2);
FILE *const stdout = &output.stream, *const stderr = &errors.stream;

systolab_file *systolab_os_stdout(void) { return &output; }
systolab_file *systolab_os_stderr(void) { return &errors; }

systolab_file *systolab_os_open(const char *path, systolab_file_mode mode) {
  const int32_t number = soc_request(SOC_OPEN, (uintptr_t)path, mode == SYSTOLAB_WRITE, 0);
  if (number < 0) return NULL;
  systolab_file *file = systolab_os_allocate(_Alignof(systolab_file), sizeof *file);
  *file = (systolab_file)FILE_NUMBERED(number);
  return file;
}

bool systolab_os_read(systolab_file *file, void *data, size_t bytes) {
  return soc_request(SOC_READ, (uint32_t)file->number, (uintptr_t)data, bytes) >= 0;
}

bool systolab_os_write(systolab_file *file, const void *data, size_t bytes) {
  return !flush(&file->stream) && soc_request(SOC_WRITE, (uint32_t)file->number, (uintptr_t)data, bytes) >= 0;
}

bool systolab_os_close(systolab_file *file) {
  const bool was_flushed = !flush(&file->stream), was_closed = soc_request(SOC_CLOSE, (uint32_t)file->number, 0, 0) >= 0;
  free(file);
  return was_flushed && was_closed;
}

const char *systolab_os_error(void) { return "the launcher could not do it"; }

void systolab_os_vprint(systolab_file *file, const char *format, va_list arguments) {
  vfprintf(&file->stream, format, arguments);
}

double systolab_os_seconds(void) {
  double seconds = 0;
  soc_request(SOC_CLOCK, (uintptr_t)&seconds, 0, 0);
  return seconds;
}

void systolab_os_at_exit(void (*hook)(void)) { atexit(hook); }

void systolab_os_exit(int status) {
  flush(stdout);
  flush(stderr);
  for (;;) soc_request(SOC_EXIT, (uint32_t)status, 0, 0);
}

void *systolab_os_allocate(size_t alignment, size_t bytes) {
  void *memory = aligned_alloc(alignment, bytes);
  if (!memory) systolab_fail("the heap is full: main memory has no room for %zu more bytes (host.memory_mib sets its size)", bytes);
  return memory;
}

void systolab_os_free(void *memory) { free(memory); }
