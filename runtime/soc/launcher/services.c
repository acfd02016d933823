/* Semihosting. The chip's clock stands still while a request is served. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "launcher.h"

enum { MOST_FILES = 16, FIRST_OPENED = 3, FAILED = -1, TEXT_PIECE = 128 };

static FILE *files[MOST_FILES];

static void *memory(uint32_t address, uint32_t bytes) {
  void *found = soc_bytes(address, bytes);
  if (!found) systolab_fail("soc: a request of the firmware names %u bytes at %#x, outside main memory", bytes, address);
  return found;
}

static const void *fetched(uint32_t address, uint32_t bytes) {
  const void *found = memory(address, bytes);
  soc_fetch(address, bytes);
  return found;
}

static int32_t stored(int32_t result, uint32_t address, uint32_t bytes) {
  soc_store(address, bytes);
  return result;
}

/* Fetches up to the end of an aligned piece at a time, which never passes the end of memory. */
static const char *text_at(uint32_t address) {
  for (uint32_t next = address, bytes;; next += bytes) {
    bytes = TEXT_PIECE - next % TEXT_PIECE;
    if (memchr(fetched(next, bytes), 0, bytes)) return memory(address, 1);
  }
}

static FILE *file_numbered(uint32_t number) {
  FILE *file = number == 1 ? stdout : number == 2 ? stderr : number < MOST_FILES ? files[number] : NULL;
  if (!file) systolab_fail("soc: a request of the firmware names the file %u, which is not open", number);
  return file;
}

static int32_t start(char *buffer, size_t room, char **arguments) {
  for (size_t used = 0, bytes; *arguments; arguments++, used += bytes) {
    bytes = strlen(*arguments) + 1;
    if (used + bytes >= room) systolab_refuse("soc: the arguments have more than %zu bytes", room);
    memcpy(buffer + used, *arguments, bytes);
  }
  return (int32_t)(SOC_MEMORY + soc_shared()->memory_bytes);
}

static int32_t open_file(const char *path, bool writes) {
  int32_t number = FIRST_OPENED;
  while (number < MOST_FILES && files[number]) number++;
  return number < MOST_FILES && (files[number] = fopen(path, writes ? "wb" : "rb")) ? number : FAILED;
}

static int32_t close_file(uint32_t number) {
  const int status = fclose(file_numbered(number));
  files[number] = NULL;
  return status ? FAILED : 0;
}

static int32_t serve(uint32_t service, uint32_t first, uint32_t second, uint32_t third, char **arguments) {
  switch (service) {
    case SOC_START: return stored(start(memory(first, second), second, arguments), first, second);
    case SOC_OPEN: return open_file(text_at(first), second);
    case SOC_READ:
      return stored(fread(memory(second, third), 1, third, file_numbered(first)) == third ? 0 : FAILED, second, third);
    case SOC_WRITE: {
      FILE *file = file_numbered(first);
      return fwrite(fetched(second, third), 1, third, file) == third && fflush(file) == 0 ? 0 : FAILED;
    }
    case SOC_CLOSE: return close_file(first);
    case SOC_CLOCK: {
      const double seconds = (double)soc_shared()->now.cycles / (double)systolab_setting("clock_hz");
      memcpy(memory(first, sizeof seconds), &seconds, sizeof seconds);
      return stored(0, first, sizeof seconds);
    }
    case SOC_EXIT: soc_close_accounts(); exit((int)first);
    case SOC_TRAP: soc_fail_at_trap(first, second, third);
    default: systolab_fail("soc: the firmware asks for the unknown service %u", service);
  }
}

void soc_serve(uint32_t address, char **arguments) {
  struct soc_request request;
  memcpy(&request, fetched(address, sizeof request), sizeof request);
  request.result = serve(request.service, request.arguments[0], request.arguments[1], request.arguments[2], arguments);
  request.is_done = true;
  memcpy(memory(address, sizeof request), &request, sizeof request);
  soc_store(address, sizeof request);
}
