/* Runs the firmware that lies beside this executable in the emulator, and serves it with the devices and the counters.
 *
 * EMULATOR is the start of the emulator's command, and DEVICES has a `DEVICE(name)` for each device.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "protocol.h"
#include "systolab/runtime.h"

#define DEVICE(name)                                                                  \
  void systolab_##name##_link_call(uint32_t, const void *, size_t, void *, size_t); \
  void *systolab_##name##_link_shared_memory(size_t);
DEVICES
#undef DEVICE

#define DEVICE(name) {#name, systolab_##name##_link_call, systolab_##name##_link_shared_memory},
static const struct device {
  const char *name;
  void (*call)(uint32_t, const void *, size_t, void *, size_t);
  void *(*shared_memory)(size_t);
} devices[] = {DEVICES{NULL, NULL, NULL}};

static FILE *requests, *replies;

static const struct device *device_named(const char *name) {
  for (const struct device *each = devices; each->name; each++)
    if (strcmp(each->name, name) == 0) return each;
  systolab_fail("the firmware calls the device %s, which is not linked", name);
}

/* A copy that lasts until exit, as the counters need. */
static const char *kept(const char *text) {
  static char *texts[256];
  for (char **each = texts; each != texts + sizeof texts / sizeof *texts; each++)
    if ((*each || (*each = strdup(text))) && strcmp(*each, text) == 0) return *each;
  systolab_fail("the firmware has too many counters");
}

/* These end with a 0, so that they can be used as text. */
static char *zeros(size_t bytes) {
  char *memory = calloc(bytes + 1, 1);
  if (!memory) systolab_fail("out of memory for a request of the firmware");
  return memory;
}

static char *received(size_t bytes) {
  char *data = zeros(bytes);
  if (fread(data, 1, bytes, requests) != bytes) systolab_fail("the emulator ended in the middle of a request");
  return data;
}

static char *shared_bytes(const char *device, const struct emulated_request *request, uint64_t bytes) {
  const uint64_t size = (uint64_t)request->first, offset = (uint64_t)request->second;
  if (offset > size || bytes > size - offset) systolab_fail("%s: the firmware reaches beyond the shared memory", device);
  return (char *)device_named(device)->shared_memory(size) + offset;
}

static void serve(const struct emulated_request *request) {
  char *device = received(request->device_bytes), *data = received(request->data_bytes), *reply = zeros(request->reply_bytes);
  switch (request->service) {
    case EMULATED_ACCOUNT: systolab_account(request->first, request->second); break;
    case EMULATED_COUNT: systolab_count(kept(device), request->first, kept(data), request->second); break;
    case EMULATED_CALL:
      device_named(device)->call((uint32_t)request->first, data, request->data_bytes, reply, request->reply_bytes);
      break;
    case EMULATED_PUT: memcpy(shared_bytes(device, request, request->data_bytes), data, request->data_bytes); break;
    case EMULATED_GET: memcpy(reply, shared_bytes(device, request, request->reply_bytes), request->reply_bytes); break;
    default: systolab_fail("the firmware asks for the unknown service %lld", (long long)request->service);
  }
  fwrite(reply, 1, request->reply_bytes, replies);
  fflush(replies);
  free(device), free(data), free(reply);
}

static pid_t start_emulator(int argc, char **argv) {
  static char *const start[] = {EMULATOR};
  static char firmware[PATH_MAX + sizeof ".elf"], ends[32];
  int from[2], to[2];
  if (readlink("/proc/self/exe", firmware, PATH_MAX) < 0 || pipe(from) != 0 || pipe(to) != 0)
    systolab_fail("cannot start the emulator: %s", strerror(errno));
  fcntl(from[0], F_SETFD, FD_CLOEXEC), fcntl(to[1], F_SETFD, FD_CLOEXEC);
  snprintf(ends, sizeof ends, "%d,%d", from[1], to[0]);

  char *command[sizeof start / sizeof *start + 2 + (size_t)argc + 1], **next = mempcpy(command, start, sizeof start);
  *next++ = strcat(firmware, ".elf");
  *next++ = ends;
  memcpy(next, argv, ((size_t)argc + 1) * sizeof *argv);
  pid_t emulator;
  const int error = posix_spawn(&emulator, command[0], NULL, NULL, command, environ);
  if (error) systolab_fail("cannot start the emulator with %s: %s; `systolab run DIR` finds it anew", command[0], strerror(error));
  close(from[1]), close(to[0]);
  requests = fdopen(from[0], "rb"), replies = fdopen(to[1], "wb");
  return emulator;
}

int main(int argc, char **argv) {
  const pid_t emulator = start_emulator(argc, argv);
  for (struct emulated_request request; fread(&request, sizeof request, 1, requests) == 1;) serve(&request);
  int status;
  if (waitpid(emulator, &status, 0) < 0) systolab_fail("the emulator was lost: %s", strerror(errno));
  if (WIFSIGNALED(status)) systolab_fail("the emulator was ended by the signal %d", WTERMSIG(status));
  return WEXITSTATUS(status);
}
