"""Where a masked core's shares part on the way in, and meet the one port on the way out."""

from collections.abc import Collection, Sequence
from typing import Any

from amaranth import Cat, Const, Module, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In

from ..stream.packet import WORD_BITS, word_count
from ..stream.stages import Stream, choose, fires, staged, stream_in, stream_out
from .shared import SHARES

__all__: list[str] = []

#: Where operands go, beside the halves, which are numbered as their shares.
TO_PUBLIC, TO_MASKS = SHARES, SHARES + 1

#: So many bytes, and where they go.
Route = tuple[int, Collection[int]]


class Dispatcher(wiring.Component):
    """Sends the words on ``i`` along ``routes``. After the first route, it waits to be ``enabled``.

    An output must take every word that is valid. Its ``ready`` stops them a cycle late.
    """

    i: Stream
    enabled: Signal
    o: Any

    def __init__(self, routes: Sequence[Route]) -> None:
        self._routes = [(word_count(size), places) for size, places in routes if size]
        outputs = stream_out(WORD_BITS).array(TO_MASKS + 1)
        super().__init__({"i": stream_in(WORD_BITS), "enabled": In(1), "o": outputs})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        longest = max(words for words, _ in self._routes)
        layout = data.StructLayout({"words": range(longest + 1), "places": len(self.o)})
        first, *rest = (
            {"words": words, "places": sum(1 << place for place in places)}
            for words, places in self._routes
        )
        route: Any = Signal(layout, init=first)
        index = Signal(range(len(self._routes) + 1))
        room = staged(m, "room", Cat(port.ready for port in self.o).all())
        flowing = room & (self.enabled | (index == 0))
        m.d.comb += self.i.ready.eq(flowing)
        for port, chosen in zip(self.o, route.places, strict=True):
            m.d.comb += [port.valid.eq(fires(self.i) & chosen), port.payload.eq(self.i.payload)]
        with m.If(fires(self.i)):
            m.d.sync += route.words.eq(route.words - 1)
            with m.If(route.words == 1):
                table = [layout.const({**entry}).as_value() for entry in rest]
                m.d.sync += [route.eq(choose(index, [*table, Const(0)])), index.eq(index + 1)]
        return m


def collect(m: Module, halves: Sequence[Any], words: int, sink: Stream, port_idle: Value) -> None:
    """Give each half's results in turn. Share 0 has left the core before share 1 sets out."""
    first, second = halves
    left = Signal(range(words + 1), init=words)
    with m.If(fires(first.results)):
        m.d.sync += left.eq(left - 1)
    with m.If((left == 0) & port_idle):
        m.d.sync += second.giving.eq(1)
    m.d.comb += [
        first.giving.eq(1),
        sink.valid.eq(first.results.valid | second.results.valid),
        sink.payload.eq(first.results.payload | second.results.payload),
        *(half.results.ready.eq(sink.ready) for half in halves),
    ]
