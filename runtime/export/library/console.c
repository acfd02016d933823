/* What an exported program links only if it prints or reads the clock. Both streams go to the C library's stdout. */
#include "os.h"

int vprintf(const char *format, va_list arguments);
double systolab_board_seconds(void);

systolab_file *systolab_os_stdout(void) { return NULL; }
systolab_file *systolab_os_stderr(void) { return NULL; }
double systolab_os_seconds(void) { return systolab_board_seconds(); }

void systolab_os_vprint(systolab_file *file, const char *format, va_list arguments) {
  (void)file;
  vprintf(format, arguments);
}
