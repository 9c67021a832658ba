/* The bench's own code has the first 512 bytes, so all the rest is the firmware's. */
ENTRY(_start)
SECTIONS {
    .image 0 : {
        KEEP(*(.start)) *(.bench .bench.*)
        . = 512;
        *(.text .text.* .rodata .rodata.* .srodata .srodata.* .data .data.* .sdata .sdata.*)
    }
    .bss : { *(.bss .bss.* .sbss .sbss.*) }
    /DISCARD/ : { *(.eh_frame*) }
}
