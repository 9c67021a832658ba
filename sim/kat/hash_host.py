"""The block ``keccak`` in a simulator, which knows only a core's two streams."""

from dataclasses import replace
from typing import Any

from amaranth import Module, Mux

from ...hdl import Design, catalog
from ...hdl.design import configure
from ...hdl.stream.shell import CorePorts
from ..engines import ENGINES
from .hashes import FUNCTIONS

__all__: list[str] = []


class _OnCorePorts(CorePorts):
    """Packets take turns: a word with a request's length and function, and then its message."""

    def __init__(self, block: Design) -> None:
        self._block: Any = block.create()
        super().__init__()

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.block = block = self._block
        word, given = self.i.payload, block.o.payload
        m.d.comb += [
            block.request.payload.length.eq(word.data[:32]),
            block.request.payload.function.eq(word.data[32:]),
            block.i.payload.eq(word),
            self.o.valid.eq(block.o.valid),
            self.o.payload.as_value().eq(Mux(block.o.valid, given.as_value(), 0)),
            block.o.ready.eq(self.o.ready),
        ]
        with m.FSM():
            for state, port, after in (("ask", block.request, "send"), ("send", block.i, "ask")):
                with m.State(state):
                    m.d.comb += [port.valid.eq(self.i.valid), self.i.ready.eq(port.ready)]
                    with m.If(self.i.valid & port.ready & word.last):
                        m.next = after
        return m


class HashHost:
    """It hashes as the core ``sha3`` does."""

    def __init__(self, block: Design, *, engine: str) -> None:
        entry = replace(catalog.find(block.name), build=lambda: _OnCorePorts(block))
        self._link = ENGINES[engine](configure(entry, block.preset, None, {}), None)
        self._link.reset()

    def call(self, name: str, *operands: bytes, **settings: Any) -> list[bytes]:
        size, message = operands
        self._link.send([size + bytes([FUNCTIONS.index(settings["set"])]), message])
        return [self._link.receive()]

    def close(self) -> None:
        self._link.close()
