/* The requests of an emulated host, and the markers of systolab/runtime.h. Nothing is summed here. */
#include <string.h>

#include "emulated.h"
#include "firmware.h"

/* The emulator can write registers and no memory, so it runs `emulator_store` to put x8 to x31 at the address in x5. */
__asm__(
    ".pushsection .text.emulator, \"ax\"\n"
    ".globl emulator_request, emulator_serves, emulator_store, emulator_stored\n"
    "emulator_request:\n"
    "  fence\n"
    "emulator_serves:\n"
    "  j emulator_serves\n"
    "emulator_store:\n"
    "  .irp n, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31\n"
    "  sd x\\n, 8 * (\\n - 8)(x5)\n"
    "  .endr\n"
    "  fence\n"
    "emulator_stored:\n"
    "  j emulator_stored\n"
    ".popsection");

#ifdef __riscv_vector
/* Runs the vector load or store that the emulator has put into the slot, with the type e8, m1 and a mask's bytes as the
 * length. x5 is 1 if that must not be 0.
 */
__asm__(
    ".pushsection .text.emulator, \"ax\"\n"
    ".globl emulator_repeat, emulator_slot, emulator_repeated\n"
    "emulator_repeat:\n"
    "  csrr x7, vl\n"
    "  csrr x8, vtype\n"
    "  addi x9, x7, 7\n"
    "  srli x9, x9, 3\n"
    "  or x9, x9, x5\n"
    "  vsetvli zero, x9, e8, m1, tu, mu\n"
    "emulator_slot:\n"
    "  .word 0\n"
    "  vsetvl zero, x7, x8\n"
    "  fence\n"
    "emulator_repeated:\n"
    "  j emulator_repeated\n"
    ".popsection");
#endif

static int64_t current_op = SYSTOLAB_NO_OP;

int32_t soc_request(enum soc_service service, uintptr_t first, uintptr_t second, uintptr_t third) {
  return (int32_t)emulator_request(service, first, second, third);
}

void systolab_work_for(int64_t op) { emulator_request(EMULATED_WORK_FOR, (uintptr_t)op, 0, 0); }

void systolab_account(int64_t op, int64_t macs) {
  emulator_request(EMULATED_ACCOUNT, (uintptr_t)(current_op = op), (uintptr_t)macs, 0);
}

int64_t systolab_current_op(void) { return current_op; }

bool systolab_is_counting(void) { return true; }

void systolab_count(const char *device, int64_t op, const char *counter, int64_t amount) {
  emulator_pass_on(EMULATED_COUNT, device, op, amount, counter, strlen(counter), NULL, 0);
}
