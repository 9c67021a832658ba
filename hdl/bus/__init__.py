"""The buses that a core can have, and the pins of emitted Verilog."""

from amaranth.lib import wiring

from ..design import Design
from ..errors import InputError, require_choice
from .axi_lite import AxiLiteCore
from .uart_core import UartCore
from .wishbone import WishboneCore

__all__: list[str] = []

DEFAULT_BUS = "axis"
BUSES = {
    DEFAULT_BUS: Design.create,
    "axi-lite": AxiLiteCore,
    "wishbone": WishboneCore,
    "uart": UartCore,
}
REGISTER_BUSES = ("axi-lite", "wishbone")


def require_bus(design: Design, bus: str) -> None:
    require_choice("the bus", bus, list(BUSES))
    if bus != DEFAULT_BUS and not design.operations:
        raise InputError(f"{design.name} is a building block, which has only its own streams")


def on_bus(design: Design, bus: str) -> wiring.Component:
    require_bus(design, bus)
    return BUSES[bus](design)
