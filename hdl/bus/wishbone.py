"""A core on Wishbone B4, with classic cycles."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..design import Design
from .register_bank import RegisterBank
from .registers import ADDRESS_BITS

__all__: list[str] = []

_PINS = {
    "adr": In(ADDRESS_BITS - 2),
    "dat_w": In(32),
    "dat_r": Out(32),
    "sel": In(4),
    "we": In(1),
    "cyc": In(1),
    "stb": In(1),
    "ack": Out(1),
}


class WishboneCore(wiring.Component):
    """``wb.adr`` counts words. Even a refused access gets ``ack``: many masters ignore ``err``."""

    wb: Any
    zeroize: Signal
    irq: Signal

    def __init__(self, design: Design) -> None:
        self._bank = RegisterBank(design)
        super().__init__({"wb": Out(wiring.Signature(_PINS)), "zeroize": In(1), "irq": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.registers = bank = self._bank
        wb = self.wb
        begins = wb.cyc & wb.stb & ~wb.ack
        m.d.comb += [
            bank.address.eq(wb.adr),
            bank.read.eq(begins & ~wb.we),
            bank.write.eq(begins & wb.we),
            bank.write_data.eq(wb.dat_w),
            bank.write_mask.eq(wb.sel),
            bank.zeroize.eq(self.zeroize),
            self.irq.eq(bank.irq),
        ]
        m.d.sync += [wb.ack.eq(begins), wb.dat_r.eq(Mux(bank.read, bank.read_data, 0))]
        return m
