/* core/os.h for a POSIX process. A `systolab_file` is a FILE, so output stays in order with a user's own printf. */
#include "os.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

systolab_file *systolab_os_stdout(void) { return (systolab_file *)stdout; }
systolab_file *systolab_os_stderr(void) { return (systolab_file *)stderr; }

systolab_file *systolab_os_open(const char *path, systolab_file_mode mode) {
  return (systolab_file *)fopen(path, mode == SYSTOLAB_WRITE ? "wb" : "rb");
}

bool systolab_os_read(systolab_file *file, void *data, size_t bytes) {
  return fread(data, 1, bytes, (FILE *)file) == bytes;
}

bool systolab_os_write(systolab_file *file, const void *data, size_t bytes) {
  return fwrite(data, 1, bytes, (FILE *)file) == bytes && fflush((FILE *)file) == 0;
}

bool systolab_os_close(systolab_file *file) {
  const bool was_intact = !ferror((FILE *)file);
  return fclose((FILE *)file) == 0 && was_intact;
}

const char *systolab_os_error(void) { return strerror(errno); }

void systolab_os_vprint(systolab_file *file, const char *format, va_list arguments) {
  vfprintf((FILE *)file, format, arguments);
}

const char *systolab_os_variable(const char *name) { return getenv(name); }

/* The word is the file that SYSTOLAB_STATUS names, mapped into memory. Only the progress bar reads it. */
volatile int64_t *systolab_os_status_word(int64_t initial) {
  const char *path = getenv("SYSTOLAB_STATUS");
  int file = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
  if (file < 0) return NULL;
  void *word = MAP_FAILED;
  if (write(file, &initial, sizeof initial) == sizeof initial)
    word = mmap(NULL, sizeof initial, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  return word == MAP_FAILED ? NULL : word;
}

double systolab_os_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

void systolab_os_at_exit(void (*hook)(void)) { atexit(hook); }

void systolab_os_exit(int status) {
  fflush(NULL);
  _Exit(status);
}

void *systolab_os_allocate(size_t alignment, size_t bytes) { return aligned_alloc(alignment, bytes); }
void systolab_os_free(void *memory) { free(memory); }
