"""The ports that emitted Verilog has."""
