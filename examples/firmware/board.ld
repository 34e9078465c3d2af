/* Arm's MPS2 board with the AN386 image, a Cortex-M4. */
ENTRY(on_reset)

MEMORY {
    FLASH (rx) : ORIGIN = 0x00000000, LENGTH = 4M
    RAM (rw) : ORIGIN = 0x20000000, LENGTH = 4M
}

SECTIONS {
    .text : { KEEP(*(.vectors)) *(.text*) *(.rodata*) } > FLASH
    .data : { *(.data*) *(.bss*) } > RAM
}

ASSERT(SIZEOF(.data) == 0, "nothing here sets up variables in RAM")
stack_top = ORIGIN(RAM) + LENGTH(RAM);
