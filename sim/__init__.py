"""Simulation, software models and known answers."""

from .host import CoreError, ProtocolError
from .simulation import Simulation

__all__ = ["CoreError", "ProtocolError", "Simulation"]
