"""Where each packet of an operation ends, and how it is marked."""

from collections.abc import Sequence
from typing import Any

from amaranth import Const, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from .packet import FULL_KEEP, last_keep, word_count
from .protocol import Field, Operation
from .stages import choose

__all__: list[str] = []


class Framing(wiring.Component):
    """Follows an operation word by word, operands then results, and says how each is framed.

    ``valid`` is low for one cycle after ``restart`` and after each packet.
    """

    operation: Signal
    restart: Signal
    advance: Signal
    valid: Signal
    last: Signal
    keep: Signal
    secret: Signal
    closes_side: Signal
    has_results: Signal

    def __init__(self, operations: Sequence[Operation]) -> None:
        self._operations = operations
        super().__init__(
            {
                "operation": In(range(len(operations))),
                "restart": In(1),
                "advance": In(1),
                "valid": Out(1),
                "last": Out(1),
                "keep": Out(8),
                "secret": Out(1),
                "closes_side": Out(1),  # this packet is the last operand, or the last result
                "has_results": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        sizes = [field.size for op in self._operations for field in op.operands + op.results]
        longest = word_count(max(sizes))
        entry = data.StructLayout(
            {"words": range(longest + 1), "single": 1, "keep": 8, "secret": 1, "closes": 1}
        )

        def describe(side: Sequence[Field]) -> list[Value]:
            return [
                entry.const(
                    {
                        "words": word_count(field.size),
                        "single": word_count(field.size) == 1,
                        "keep": last_keep(field.size),
                        "secret": field.secret,
                        "closes": n == len(side) - 1,
                    }
                ).as_value()
                for n, field in enumerate(side)
            ]

        table = [describe(op.operands) + describe(op.results) for op in self._operations]
        position = Signal(range(max(map(len, table))))
        current: Any = Signal(entry)
        m.d.sync += self.valid.eq(~self.restart & ~(self.advance & current.single))
        with m.If(~self.valid):
            upcoming = choose(self.operation, [choose(position, row) for row in table])
            m.d.sync += [current.eq(upcoming), position.eq(position + 1)]
        with m.Elif(self.advance):
            m.d.sync += [current.words.eq(current.words - 1), current.single.eq(current.words == 2)]
        with m.If(self.restart):
            m.d.sync += position.eq(0)

        # Naming the bytes that every packet keeps lets synthesis drop their masks.
        always_kept = min(map(last_keep, sizes))
        has_results = [Const(bool(op.results)) for op in self._operations]
        m.d.comb += [
            self.last.eq(current.single),
            self.keep.eq(Mux(current.single, current.keep | always_kept, FULL_KEEP)),
            self.secret.eq(current.secret),
            self.closes_side.eq(current.closes),
            self.has_results.eq(choose(self.operation, has_results)),
        ]
        return m
