/* The line to a board. ../serial.c is a serial port, and sim/board/harness.cpp a simulation. A fault ends the run. */
#ifndef SYSTOLAB_BOARD_PORT_H
#define SYSTOLAB_BOARD_PORT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Opens the port and sends a break, which resets the board. Returns the port's name, once the boot ROM has had time. */
const char *board_port_open(void);

void board_port_send(const uint8_t *data, size_t bytes);

/* The next byte, or -1 if none has come by `deadline`. */
int board_port_receive(double deadline);

/* The time, in seconds from any start. In a simulation it is simulated too. */
double board_port_seconds(void);

#ifdef __cplusplus
}
#endif

#endif
