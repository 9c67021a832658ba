"""Where a masked core's shares part on the way in, and meet the one port on the way out."""

from collections.abc import Sequence

from amaranth import Cat, Const, Module, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In

from ..program.share import TO_MASKS, Route
from ..stream.packet import WORD_BITS
from ..stream.pipe import Pipe
from ..stream.ram import Fifo, share_wipe
from ..stream.stages import (
    Airlock,
    HalfRateBuffer,
    Stream,
    buffered,
    choose,
    fires,
    forward,
    new_stream,
    staged,
    stream_in,
    stream_out,
)
from ..stream.unit import WIPE


class Dispatcher(wiring.Component):
    """Sends the words on ``i`` along the ``operation``'s ``routes``.

    After the first route, which is the same for all, it waits to be ``enabled``.
    An output must take every word that is valid. Its ``ready`` stops them a cycle late.
    """

    i: Stream[Signal]
    operation: Signal
    enabled: Signal
    o: list[Stream[Signal]]

    def __init__(self, routes: Sequence[Sequence[Route]]) -> None:
        self._routes = routes
        outputs = stream_out(WORD_BITS).array(TO_MASKS + 1)
        inputs = {"i": stream_in(WORD_BITS), "operation": In(range(len(routes))), "enabled": In(1)}
        super().__init__({**inputs, "o": outputs})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        longest = max(words for routes in self._routes for words, _ in routes)
        layout = data.StructLayout({"words": range(longest + 1), "places": len(self.o)})
        tables = [
            [{"words": words, "places": sum(1 << n for n in places)} for words, places in routes]
            for routes in self._routes
        ]
        route = Signal(layout, init=tables[0][0])
        index = Signal(range(max(map(len, tables)) + 1))
        room = staged(m, "room", Cat(port.ready for port in self.o).all())
        flowing = room & (self.enabled | (index == 0))
        m.d.comb += self.i.ready.eq(flowing)
        for port, chosen in zip(self.o, route.places, strict=True):
            m.d.comb += [port.valid.eq(fires(self.i) & chosen), port.payload.eq(self.i.payload)]
        with m.If(fires(self.i)):
            m.d.sync += route.words.eq(route.words - 1)
            with m.If(route.words == 1):
                rests = ([layout.const({**row}).as_value() for row in t[1:]] for t in tables)
                following = [choose(index, [*rest, Const(0)]) for rest in rests]
                m.d.sync += [route.eq(choose(self.operation, following)), index.eq(index + 1)]
        return m


class Doors(Pipe[Signal, Signal]):
    """The host, as one part of a masked core sees it. Each way has an :class:`Airlock`.

    It takes every one of the ``operands`` that is valid, and is ready if it has room for a few
    more. ``results`` stays zero until ``giving``.
    """

    operands: Stream[Signal]
    giving: Signal
    results: Stream[Signal]

    depth = 8

    def __init__(self) -> None:
        outer = {"operands": stream_in(WORD_BITS), "results": stream_out(WORD_BITS)}
        super().__init__(WORD_BITS, WORD_BITS, wipe=In(WIPE), giving=In(1), **outer)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.entrance = entrance = Airlock(WORD_BITS)
        m.submodules.queue = queue = Fifo(width=WORD_BITS, depth=self.depth)
        share_wipe(m, self.wipe, queue)
        forward(m, queue.o, self.o)
        for source, sink in ((self.operands, entrance.i), (entrance.o, queue.i)):
            m.d.comb += [sink.valid.eq(source.valid), sink.payload.eq(source.payload)]
        m.d.comb += [entrance.o.ready.eq(1), self.operands.ready.eq(queue.stored < self.depth // 2)]

        exit, waiting = buffered(m, "exit", self.results, Airlock), new_stream(WORD_BITS, "waiting")
        forward(m, self.i, buffered(m, "exit_buffer", waiting, HalfRateBuffer))
        m.d.comb += [
            exit.payload.eq(waiting.payload),
            exit.valid.eq(waiting.valid & self.giving),
            waiting.ready.eq(exit.ready & self.giving),
        ]
        return m


def collect(
    m: Module, halves: Sequence[Doors], words: int, sink: Stream[Signal], port_idle: Value
) -> None:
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
