/* A device's link, in the firmware of an emulated host. Compiled once for each device. */
#include "systolab/link.h"

#include "firmware/emulated.h"

void systolab_link_call(uint32_t opcode, const void *request, size_t request_bytes, void *reply, size_t reply_bytes) {
  emulator_pass_on(EMULATED_CALL, SYSTOLAB_DEVICE_NAME, opcode, 0, request, request_bytes, reply, reply_bytes);
}
