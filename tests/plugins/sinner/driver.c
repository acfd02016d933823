#include "block.h"

void sinner_copy(const uint8_t *from, int64_t length, int64_t fault, uint8_t *to) {
  block_run(&(block_call){.fault = fault, .s_tdata = {from, length}, .m_tdata = {to, length}});
}
