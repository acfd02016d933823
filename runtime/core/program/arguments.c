/* Calls the entry of a program that has no driver of its own, with a file of ARGUMENTS and a file for the RESULTS.
 *
 * Both files are 64-bit words and raw elements, in this machine's byte order; systolab/arrays/exchange.py is the other
 * side. ARGUMENTS is a count, and for each of the entry's parameters a `struct header`, the offset, sizes and strides of
 * its descriptor, and its buffer if it has data. RESULTS has the sizes and the buffer of each that is an output.
 */
#include "os.h"
#include "support.h"

enum { IS_SCALAR = 1, HAS_DATA = 2, IS_OUTPUT = 4 };

struct header {
  int64_t flags;
  int64_t element_bytes;
  int64_t length; /* of the buffer, in elements; negative for a result that the program sizes */
  int64_t rank;
};

struct parameter {
  struct header header;
  struct systolab_descriptor *descriptor;
};

static systolab_file *open_file(const char *path, systolab_file_mode mode) {
  systolab_file *file = systolab_os_open(path, mode);
  if (!file) systolab_fail("cannot open %s: %s", path, systolab_os_error());
  return file;
}

static void read_all(void *data, int64_t bytes, systolab_file *file) {
  if (!systolab_os_read(file, data, (size_t)bytes)) systolab_fail("the file of arguments is cut short");
}

static void write_all(const void *data, int64_t bytes, systolab_file *file) {
  if (!systolab_os_write(file, data, (size_t)bytes)) {
    systolab_fail("cannot write the results: %s", systolab_os_error());
  }
}

static struct parameter read_parameter(systolab_file *file) {
  struct header header;
  read_all(&header, sizeof header, file);
  const int64_t shape_bytes = 2 * header.rank * (int64_t)sizeof(int64_t);
  struct systolab_descriptor *descriptor = systolab_allocate((int64_t)sizeof *descriptor + shape_bytes);
  read_all(&descriptor->offset, sizeof descriptor->offset, file);
  read_all(descriptor->shape, shape_bytes, file);

  const int64_t bytes = header.length * header.element_bytes;
  descriptor->allocated = descriptor->aligned = bytes < 0 ? NULL : systolab_allocate(bytes);
  if (header.flags & HAS_DATA) read_all(descriptor->aligned, bytes, file);
  return (struct parameter){header, descriptor};
}

static void write_output(struct parameter output, systolab_file *file) {
  int64_t length = output.header.length;
  if (length < 0) length = output.descriptor->shape[0] * output.descriptor->shape[output.header.rank];
  write_all(output.descriptor->shape, output.header.rank * (int64_t)sizeof(int64_t), file);
  write_all(output.descriptor->aligned, length * output.header.element_bytes, file);
}

void systolab_call_entry(const char *arguments_path, const char *results_path) {
  systolab_file *file = open_file(arguments_path, SYSTOLAB_READ);
  int64_t count;
  read_all(&count, sizeof count, file);
  struct parameter *parameters = systolab_allocate(count * (int64_t)sizeof *parameters);
  void **arguments = systolab_allocate(count * (int64_t)sizeof *arguments);
  for (int64_t i = 0; i < count; i++) {
    parameters[i] = read_parameter(file);
    struct systolab_descriptor *descriptor = parameters[i].descriptor;
    arguments[i] = parameters[i].header.flags & IS_SCALAR ? descriptor->aligned : descriptor;
  }
  systolab_os_close(file);

  systolab_invoke(arguments);

  file = open_file(results_path, SYSTOLAB_WRITE);
  for (int64_t i = 0; i < count; i++) {
    if (parameters[i].header.flags & IS_OUTPUT) write_output(parameters[i], file);
  }
  systolab_os_close(file);
}
