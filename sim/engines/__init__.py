"""The simulators behind the host driver."""

from .compiled import CompiledLink
from .interpreted import InterpretedLink

__all__: list[str] = []

ENGINES = {"cxxrtl": CompiledLink, "amaranth": InterpretedLink}
DEFAULT_ENGINE = "cxxrtl"
