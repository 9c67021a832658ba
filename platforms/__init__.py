"""Verilog export, synthesis, and place and route."""

from .export import generate
from .routing import DoesNotFit
from .synthesis import synthesize
from .tools import ToolError

__all__ = ["DoesNotFit", "ToolError", "generate", "synthesize"]
