// The `verilator` backend of the chip: clocks soc_system, cycle for cycle as bench.py does.
#include "Vsoc.h"
#include "protocol.h"
#include "systolab/simulation.h"

void systolab_link_call(uint32_t opcode, const void *request, size_t, void *reply, size_t) {
  if (opcode != SOC_RUN) systolab_fail("soc: unknown opcode %u", static_cast<unsigned>(opcode));
  auto &simulation = systolab::Simulation<Vsoc>::instance();
  uint32_t cycles = *static_cast<const uint32_t *>(request);
  do simulation.tick();
  while (--cycles && !simulation.top().attention_o);
  *static_cast<uint32_t *>(reply) = 0;
}
