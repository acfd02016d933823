/* What the firmware's parts use of the chip and of each other. */
#ifndef SYSTOLAB_SOC_FIRMWARE_H
#define SYSTOLAB_SOC_FIRMWARE_H

#include <stddef.h>

#include "../chip.h"

/* The compiler moves no access to memory across these, and the chip keeps them in order too. */
static inline uint32_t soc_read(uint32_t address) {
  uint32_t value;
  __asm__ volatile("lw %0, %1" : "=r"(value) : "m"(*(volatile uint32_t *)(uintptr_t)address) : "memory");
  return value;
}

static inline void soc_write(uint32_t address, uint32_t value) {
  __asm__ volatile("sw %1, %0" : "=m"(*(volatile uint32_t *)(uintptr_t)address) : "r"(value) : "memory");
}

static inline void soc_trace(enum soc_channel channel, uint32_t value) {
  ((volatile uint32_t *)SOC_TRACE)[channel] = value;
}

/* Empties the data cache, which writes through and does not see what others write. It takes 130 cycles. */
static inline void soc_invalidate_cache(void) { __asm__ volatile(".word 0x500f" ::: "memory"); }

/* Asks the launcher for a service, and waits for the result. */
int32_t soc_request(enum soc_service service, uintptr_t first, uintptr_t second, uintptr_t third);

/* Gives the heap all memory from the end of the image up to `end`. */
void soc_open_heap(uintptr_t end);

#endif
