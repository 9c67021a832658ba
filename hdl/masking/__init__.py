"""Masking at any order: write a Boolean function on bits, and :class:`Masked` builds it."""

from .arithmetic import add, to_arithmetic, to_boolean
from .bits import Bit
from .builder import Masked
from .sharing import Sharing

__all__ = ["Bit", "Masked", "Sharing", "add", "to_arithmetic", "to_boolean"]
