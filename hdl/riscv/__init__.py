"""Units behind custom RISC-V instructions."""
