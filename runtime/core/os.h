/* All that the runtime's core asks of the system under it. posix/os.c provides it for a process; a port to another
 * system, or to none, is one more file that defines these functions. The core also needs what libc.h lists. */
#ifndef SYSTOLAB_CORE_OS_H
#define SYSTOLAB_CORE_OS_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct systolab_file systolab_file;
typedef enum { SYSTOLAB_READ, SYSTOLAB_WRITE } systolab_file_mode;

systolab_file *systolab_os_stdout(void);
systolab_file *systolab_os_stderr(void);

/* On failure these return NULL or false, and `systolab_os_error` gives the cause. Closing a file fails if anything
 * that was printed to it was lost. */
systolab_file *systolab_os_open(const char *path, systolab_file_mode mode);
bool systolab_os_read(systolab_file *file, void *data, size_t bytes);
bool systolab_os_write(systolab_file *file, const void *data, size_t bytes);
bool systolab_os_close(systolab_file *file);
const char *systolab_os_error(void);

/* Formats as vfprintf does. */
__attribute__((format(printf, 2, 0))) void systolab_os_vprint(systolab_file *file, const char *format, va_list arguments);

/* An environment variable, or NULL. */
const char *systolab_os_variable(const char *name);

/* A word that starts as `initial` and that can be watched from outside during the run, or NULL if nobody watches. */
volatile int64_t *systolab_os_status_word(int64_t initial);

/* A clock that never goes back. */
double systolab_os_seconds(void);

/* Calls `hook` when the program ends normally. The hook that was added last runs first. */
void systolab_os_at_exit(void (*hook)(void));

/* Flushes all output and ends the program, without running those hooks. */
__attribute__((noreturn)) void systolab_os_exit(int status);

/* NULL if there is no room. `bytes` is a multiple of `alignment`. A user's driver may pass the memory to free(). */
void *systolab_os_allocate(size_t alignment, size_t bytes);
void systolab_os_free(void *memory);

__attribute__((format(printf, 2, 3))) static inline void systolab_print(systolab_file *file, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  systolab_os_vprint(file, format, arguments);
  va_end(arguments);
}

#endif
