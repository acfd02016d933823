/* The least that takes a processor from `_start` to `main`, with image.ld. Your own firmware's start-up replaces both.
 *
 * A debugger or a boot loader puts the whole image into RAM. On a Cortex-A it must leave the MMU on, with that RAM as
 * normal memory, because the program makes unaligned accesses.
 */
#include <stddef.h>

int main(void);
void _start(void);
extern char image_bss[], image_bss_end[], image_stack_top[];

/* The image ends here, with the status as the first argument. It is a good place for a breakpoint. */
__attribute__((weak, noinline)) void image_exit(int status) {
  for (;;) __asm__ volatile("" ::"r"(status));
}

__attribute__((used)) void image_main(void) {
  __builtin_memset(image_bss, 0, (size_t)(image_bss_end - image_bss));
  image_exit(main());
}

/* Each version sets the stack pointer, and turns on the units for floats and vectors. */
__asm__(
    ".pushsection .text.start, \"ax\"\n"
    ".globl _start\n"
    ".type _start, %function\n"
#if defined(__riscv)
    "_start:\n"
    "  lla sp, image_stack_top\n"
#ifdef __riscv_flen
    "  li t0, 0x2200\n"
    "  csrs mstatus, t0\n"
#endif
    "  tail image_main\n"
#elif defined(__aarch64__)
    "_start:\n"
    "  ldr x0, =image_stack_top\n"
    "  mov sp, x0\n"
    "  mov x0, #0x300000\n"
    "  msr cpacr_el1, x0\n"
    "  isb\n"
    "  b image_main\n"
#elif __ARM_ARCH_PROFILE == 'A'
    "_start:\n"
    "  ldr sp, =image_stack_top\n"
    "  mov r0, #0xf00000\n"
    "  mcr p15, 0, r0, c1, c0, 2\n" /* CPACR */
    "  isb\n"
    "  mov r0, #0x40000000\n"
    "  vmsr fpexc, r0\n"
    "  b image_main\n"
#else
    ".thumb_func\n"
    "_start:\n"
    "  ldr r0, =image_stack_top\n"
    "  mov sp, r0\n"
    "  ldr r0, =0xe000ed88\n" /* CPACR */
    "  mov r1, #0xf00000\n"
    "  str r1, [r0]\n"
    "  dsb\n"
    "  isb\n"
    "  b image_main\n"
#endif
    ".popsection");

#if defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M'
/* The two entries of the vector table that a reset reads. */
__attribute__((used, section(".vectors"))) static const struct {
  char *stack;
  void (*reset)(void);
} vectors = {image_stack_top, _start};
#endif
