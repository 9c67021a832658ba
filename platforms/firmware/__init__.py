"""C for a RISC-V processor, with or without an extension."""
