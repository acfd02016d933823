/* For an exported image on the simulated chip: takes the input from a file, and leaves the output in another. */
#include "chip.h"
#include "program.h"

extern int8_t arg0_data[INPUT_BYTES], out0_data[OUTPUT_BYTES];
int __real_main(void);

static uint32_t request(uint32_t service, uintptr_t first, uintptr_t second, uintptr_t third) {
  volatile struct soc_request asked = {service, {first, second, third}, 0, false};
  (void)*(volatile uint32_t *)SOC_FENCE;
  ((volatile uint32_t *)SOC_TRACE)[SOC_REQUEST] = (uintptr_t)&asked;
  for (int seen = 0; seen < 2; seen += (int)asked.is_done) {
    (void)*(volatile uint32_t *)SOC_FENCE;
    __asm__ volatile(".word 0x500f" ::: "memory");
  }
  return (uint32_t)asked.result;
}

int __wrap_main(void) {
  request(SOC_READ, request(SOC_OPEN, (uintptr_t) "input", false, 0), (uintptr_t)arg0_data, sizeof arg0_data);
  const int status = __real_main();
  request(SOC_WRITE, request(SOC_OPEN, (uintptr_t) "output", true, 0), (uintptr_t)out0_data, sizeof out0_data);
  return (int)request(SOC_EXIT, (uint32_t)status, 0, 0);
}
