/* The parts of the launcher: the native program that loads the firmware, runs the chip and serves its requests. */
#ifndef SYSTOLAB_SOC_LAUNCHER_H
#define SYSTOLAB_SOC_LAUNCHER_H

#include "protocol.h"

/* shared.c: the launcher fetches bytes of main memory before it reads them, and stores them after it has written. */
void soc_fetch(uint32_t address, uint32_t bytes);
void soc_store(uint32_t address, uint32_t bytes);

/* image.c: puts the firmware into main memory, and tells the monitor where its entry is. */
void soc_load_image(const char *path);

/* The name of the function at `address`, or NULL. */
const char *soc_function_at(uint32_t address);

/* services.c: answers the request at `address`. `arguments` are for the firmware's `main`, and end with NULL. */
void soc_serve(uint32_t address, char **arguments);

/* accounting.c: charges each cycle of the entry's first call to one operation. */
void soc_account(const struct soc_event *event);
void soc_close_accounts(void);

/* faults.c: each ends the run with a message. */
_Noreturn void soc_fail_at_event(const struct soc_event *event);
_Noreturn void soc_fail_at_trap(uint32_t cause, uint32_t pc, uint32_t value);
_Noreturn void soc_fail_at_limit(void);

#endif
