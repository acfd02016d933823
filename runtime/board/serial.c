/* launcher/port.h on the serial port that SYSTOLAB_BOARD_PORT names. */
#define _DEFAULT_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <time.h>
#include <unistd.h>

#include "port.h"
#include "systolab/link.h"

enum { BREAK_MICROSECONDS = 20000, BOOT_MICROSECONDS = 20000, STUCK_MILLISECONDS = 5000 };

static const char *name;
static int port;

static speed_t speed(void) {
  switch (systolab_setting("baud")) {
    case 115200: return B115200;
    case 230400: return B230400;
    case 460800: return B460800;
    case 500000: return B500000;
    case 921600: return B921600;
    case 1000000: return B1000000;
    case 2000000: return B2000000;
    case 3000000: return B3000000;
    default: systolab_refuse("%s: a serial port cannot run at %lld baud", name, (long long)systolab_setting("baud"));
  }
}

static _Noreturn void fail_as_gone(void) { systolab_fail("%s: the port has gone away; was the board unplugged?", name); }

const char *board_port_open(void) {
  if (!(name = systolab_link_variable("port"))) systolab_refuse("set SYSTOLAB_BOARD_PORT to the board's serial port");
  if ((port = open(name, O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC)) < 0)
    systolab_refuse("%s: cannot open the port: %s", name, strerror(errno));
  struct termios mode;
  if (tcgetattr(port, &mode) != 0) systolab_refuse("%s: this is no serial port", name);
  if (flock(port, LOCK_EX | LOCK_NB) != 0) systolab_fail("%s: another program is using the port", name);
  cfmakeraw(&mode);
  mode.c_cflag = (mode.c_cflag | CLOCAL | CREAD) & ~(tcflag_t)(CSTOPB | CRTSCTS);
  mode.c_iflag &= ~(tcflag_t)IXOFF;
  if (cfsetspeed(&mode, speed()) != 0 || tcsetattr(port, TCSANOW, &mode) != 0)
    systolab_fail("%s: cannot set the port to %lld baud: %s", name, (long long)systolab_setting("baud"), strerror(errno));
  /* If the port can send no break, the boot ROM's answer tells whether one was needed. */
  ioctl(port, TIOCSBRK);
  usleep(BREAK_MICROSECONDS);
  ioctl(port, TIOCCBRK);
  usleep(BOOT_MICROSECONDS);
  tcflush(port, TCIFLUSH);
  return name;
}

void board_port_send(const uint8_t *data, size_t bytes) {
  while (bytes) {
    if (poll(&(struct pollfd){.fd = port, .events = POLLOUT}, 1, STUCK_MILLISECONDS) == 0)
      systolab_fail("%s: the port has taken no byte for %d seconds", name, STUCK_MILLISECONDS / 1000);
    const ssize_t sent = write(port, data, bytes);
    if (sent < 0 && errno != EAGAIN && errno != EINTR) fail_as_gone();
    if (sent > 0) data += sent, bytes -= (size_t)sent;
  }
}

int board_port_receive(double deadline) {
  static uint8_t buffer[4096];
  static ssize_t next, end;
  while (next >= end) {
    const double left = deadline - board_port_seconds();
    if (left <= 0) return -1;
    if (poll(&(struct pollfd){.fd = port, .events = POLLIN}, 1, (int)(left * 1000) + 1) <= 0) continue;
    next = 0;
    end = read(port, buffer, sizeof buffer);
    if (end == 0 || (end < 0 && errno != EAGAIN && errno != EINTR)) fail_as_gone();
  }
  return buffer[next++];
}

double board_port_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}
