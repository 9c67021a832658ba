"""Simulation, the host driver, software models and known answers."""

from .host import CoreError, HeldKey, ProtocolError
from .serial.driver import SerialCore
from .serial.framing import LinkError
from .simulation import Simulation
from .testbench import make_testbench

__all__ = [
    "CoreError",
    "HeldKey",
    "LinkError",
    "ProtocolError",
    "SerialCore",
    "Simulation",
    "make_testbench",
]
