"""The `pqhdl` command: one module for each verb."""
