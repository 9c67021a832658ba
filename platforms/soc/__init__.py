"""What goes with the Verilog into a system on chip."""
