"""Verilog export, synthesis, place and route, and bitstreams."""

from .boards.bitstream import MissesTiming, build_bitstream
from .export import generate
from .routing import DoesNotFit
from .synthesis import synthesize
from .tools import ToolError
from .verilog import to_verilog

__all__ = [
    "DoesNotFit",
    "MissesTiming",
    "ToolError",
    "build_bitstream",
    "generate",
    "synthesize",
    "to_verilog",
]
