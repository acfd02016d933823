/* The boot ROM, which has no variables. Its last 256 bytes are its settings: see systolab/boards/rom.py. */
SECTIONS {
  . = 0x10000000;
  .text : { KEEP(*(.text.start)) *(.text .text.* .rodata .rodata.* .srodata .srodata.*) }
  rom_settings = 0x10000f00;
  ASSERT(. <= rom_settings, "the boot ROM is full")
  .data : { *(.data .data.* .sdata .sdata.* .bss .bss.* .sbss .sbss.*) }
  ASSERT(SIZEOF(.data) == 0, "the boot ROM may have no variables")
  /DISCARD/ : { *(.eh_frame .comment) }
}
