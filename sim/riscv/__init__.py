"""Firmware on a processor's RTL, and the bench that times it."""
