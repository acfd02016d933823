// Makes every register and SRAM start with random bits, as in silicon.
#include "verilated.h"

[[maybe_unused]] static const bool kRandomized = (Verilated::randSeed(1), Verilated::randReset(2), true);
