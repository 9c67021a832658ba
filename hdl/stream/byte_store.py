"""A RAM whose words may start at any byte."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from .packet import WORD_BITS, WORD_BYTES, low_bytes, rotated, word_count
from .ram import WIPE, Ram, share_wipe
from .stages import staged

__all__: list[str] = []


def read_port(size: int) -> wiring.Signature:
    """``data`` is the word at ``address`` as it was two cycles of ``enable`` ago."""
    return wiring.Signature({"enable": Out(1), "address": Out(range(size)), "data": In(WORD_BITS)})


def write_port(size: int) -> wiring.Signature:
    """The bytes of ``data`` that are in ``keep`` can be read two cycles later."""
    return wiring.Signature(
        {"keep": Out(WORD_BYTES), "address": Out(range(size)), "data": Out(WORD_BITS)}
    )


class ByteStore(wiring.Component):
    """``size`` bytes, in a RAM for each byte of a word. A word may overhang the end."""

    wipe: Any
    read: Any
    write: Any

    def __init__(self, size: int) -> None:
        self.depth = word_count(size) + 1
        super().__init__(
            {"wipe": In(WIPE), "read": In(read_port(size)), "write": In(write_port(size))}
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        read, write = self.read, self.write
        rams = [Ram(width=8, depth=self.depth, style="bram") for _ in range(WORD_BYTES)]
        share_wipe(m, self.wipe, *rams)
        turn = write.address[:3]
        data = staged(m, "written", rotated(write.data, turn))
        keep = staged(m, "kept", rotated(write.keep, turn, 1))
        rows = zip(_rows(read.address), _rows(write.address), strict=True)
        for n, (ram, (read_row, write_row)) in enumerate(zip(rams, rows, strict=True)):
            m.submodules[f"bank{n}"] = ram
            m.d.sync += ram.write_address.eq(write_row)
            m.d.comb += [
                ram.write_enable.eq(keep[n]),
                ram.write_data.eq(data.word_select(n, 8)),
                ram.read_enable.eq(read.enable),
                ram.read_address.eq(read_row),
            ]
        back = Signal(3)
        with m.If(read.enable):
            m.d.sync += [
                back.eq(-read.address[:3]),
                read.data.eq(rotated(Cat(ram.read_data for ram in rams), back)),
            ]
        return m


def _rows(address: Value) -> list[Value]:
    """For each bank. Those below the first byte's hold the bytes that wrap."""
    row = address[3:]
    following = row + 1
    return [Mux(wraps, following, row) for wraps in low_bytes(address[:3])]
