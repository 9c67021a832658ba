"""Cores on FPGA boards: bitstreams, and loading them."""
