/* The firmware's place in main memory, above the stack. ../chip.h has the addresses too. */
ENTRY(_start)

SECTIONS {
  . = 0x40100000;
  systolab_stack_top = .;
  /* The instruction cache maps addresses directly, so what a call of the entry runs lies together and comes first. */
  .text : {
    KEEP(*(.text.start))
    *(.text.soft_float .text.*sf2 .text.*sfsi .text.*sisf .text.roundevenf .text.f*imumf .text.extremef)
    *(.text)
    *(.text.hot .text.hot.* .text.systolab_work_for .text.systolab_account)
    *(.text.*)
  }
  .data : {
    systolab_constructors = ALIGN(8);
    . = ALIGN(8);
    KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*) .init_array))
    systolab_constructors_end = .;
    *(.sdata .sdata.* .srodata .srodata.* .sbss .sbss.* .data .data.*)
  }
  .rodata : { *(.rodata .rodata.*) }
  /* Whatever loads the image clears this. */
  .bss : { *(.bss .bss.* COMMON) }
  systolab_heap = ALIGN(64);
  /DISCARD/ : { *(.eh_frame .comment) }
}
