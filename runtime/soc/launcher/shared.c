/* A simulator's main memory is the shared memory itself, so nothing has to move. runtime/board replaces this file. */
#include "launcher.h"

void soc_fetch(uint32_t address, uint32_t bytes) { (void)address, (void)bytes; }

void soc_store(uint32_t address, uint32_t bytes) { (void)address, (void)bytes; }
