"""A masked machine: a datapath for each share, one for what is public, and what lies between."""

from collections.abc import Sequence
from dataclasses import replace

from amaranth import Cat, Module, ResetInserter, Value
from amaranth.lib import data

from ..masking.builder import Masked
from ..masking.compare import MaskedComparator, selector
from ..masking.masks import MASKS, masks_for
from ..masking.shared import domain_name
from ..masking.sponge import MaskedSponge
from ..masking.streams import bridge, entering, join, leaving, split
from ..program.names import COMPARE, HASH, HOST, SELECT, SHARED, VERDICT
from ..program.share import TO_MASKS, TO_PUBLIC, share
from ..program.trace import Event
from ..stream.frontend import EngineLink
from ..stream.function import Stage, buffer
from ..stream.packet import WORD_BITS, word_count
from ..stream.protocol import Operation
from ..stream.sequencer import enter
from ..stream.stages import (
    Airlock,
    HalfRateBuffer,
    Port,
    Stream,
    elements,
    forward,
    merge,
    new_stream,
)
from ..stream.unit import Wipe, owner
from .datapath import Datapath
from .joints import Difference, JointSponge, Pairing, Socket
from .parts import LAG, Parts
from .ports import Dispatcher, Doors, collect
from .table import Row, Table

_PUBLIC, _SPONGE = "public", "sponge"


class MaskedParts:
    def __init__(
        self, table: Table, traces: Sequence[Sequence[Event]], operations: Sequence[Operation]
    ) -> None:
        self._table = table
        (self._key_words,) = {word_count(op.results[0].size) for op in operations}
        public = {name: row for name, row in table.rows.items() if row.public}
        every = [share(*each, public) for each in zip(traces, operations, strict=True)]
        self._routes = [shares.routes for shares in every]
        halves = list(zip(*(shares.halves for shares in every), strict=True))
        self._doors = [Doors() for _ in halves]
        self._halves = [
            Datapath(replace(table, rows=self._half_rows(doors), overlap=0), events, n)
            for n, (doors, events) in enumerate(zip(self._doors, halves, strict=True))
        ]
        self._paths = {domain_name(n): half for n, half in enumerate(self._halves)}
        if any(shares.public for shares in every):
            public[HOST] = Row(lambda _: Doors())
            public[SHARED] = Row(lambda _: Stage(WORD_BITS, WORD_BITS, Value.cast))
            memories = "lut" if table.memories == "lut" else "any"
            self._paths[_PUBLIC] = Datapath(
                replace(table, rows=public, memories=memories), [shares.public for shares in every]
            )
        if any(joints := [shares.joint for shares in every]):
            self._sponge = JointSponge([step.commands[HASH] for each in joints for step in each])
            rows = {HASH: Row(lambda _: self._sponge, thread=HASH)}
            self._paths[_SPONGE] = Datapath(Table(rows=rows), joints)
        self.depth = LAG + max(path.depth for path in self._paths.values())
        self.leftover = LAG + max(path.leftover for path in self._paths.values())

    def _half_rows(self, doors: Doors) -> dict[str, Row]:
        """A half sees a public unit as a buffer for the polynomials that it gives."""
        beats = self._table.beats
        inlet = Row(lambda _: buffer(beats.layout if beats else 0))
        return {name: inlet if row.public else row for name, row in self._table.rows.items()} | {
            HOST: Row(lambda _: doors),
            HASH: Row(lambda _: Socket()),
            COMPARE: Row(lambda need: Difference(need.members)),
            SELECT: Row(lambda _: Pairing(self._key_words)),
            SHARED: Row(lambda _: buffer(WORD_BITS)),
        }

    def build(self, m: Module, link: EngineLink, wipe: Wipe, port_idle: Value) -> None:
        parts, modules = Parts(m, wipe), {name: Module() for name in self._paths}
        for name, path in self._paths.items():
            others = self._halves[0].units.keys() - path.units.keys() if name == _PUBLIC else set()
            outside = others | self._table.gadgets.keys()
            enter(m, link.operation, path.build(modules[name], parts.wipe_for(name), outside))
        judges = [path.source(VERDICT) for path in self._paths.values() if VERDICT in path.units]
        merge(m, judges, link.verdict)

        masked: list[Masked | MaskedSponge | MaskedComparator] = []
        if _SPONGE in modules:
            masked.append(self._join_sponge(modules[_SPONGE]))
        if COMPARE in self._halves[0].units:
            masked += self._add_rejection(modules)
        if _PUBLIC in modules:
            self._spread(modules[_PUBLIC], self._paths[_PUBLIC])
        masked += self._add_gadgets(modules)

        m.submodules.ports = ResetInserter(link.hold)(ports := Module())
        ports.submodules.dispatcher = dispatcher = Dispatcher(self._routes)
        ports.submodules.seed = seed = Airlock(WORD_BITS)
        forward(m, link.operands, dispatcher.i)
        m.d.comb += dispatcher.operation.eq(link.operation)
        forward(m, dispatcher.o[TO_MASKS], seed.i)
        for n, name in enumerate([*map(domain_name, range(TO_PUBLIC)), _PUBLIC]):
            if name in self._paths:
                forward(m, dispatcher.o[n], self._paths[name].sink(f"{HOST}.operands"))
            else:
                m.d.comb += dispatcher.o[n].ready.eq(1)
        collect(ports, self._doors, self._key_words, link.results, port_idle)

        # The masks stop no sooner than their users, and the seed takes as long as `LAG` to come.
        masks = masks_for(m, masked)
        parts.add(MASKS, masks, link.hold)
        m.d.comb += [masks.seed.valid.eq(seed.o.valid), masks.seed.payload.eq(seed.o.payload)]
        m.d.comb += seed.o.ready.eq(1)
        # Without masks, a gadget would join the shares that it is given.
        waiting = [parts.add(*module, link.hold | ~masks.running) for module in modules.items()]
        ports.d.sync += dispatcher.enabled.eq(~waiting[0])

    def _sources(self, name: str) -> list[Stream[data.View]]:
        return [half.source(name) for half in self._halves]

    def _sinks(self, name: str) -> list[Port]:
        return [half.sink(name) for half in self._halves]

    def _gather(self, m: Module, name: str, sink: Stream[data.View]) -> None:
        words = leaving(m, self._sources(f"{name}.out"))
        join(m, words, sink)
        m.d.comb += [
            sink.payload.data.eq(Cat(word.payload.data for word in words)),
            sink.payload.last.eq(words[0].payload.last),
        ]

    def _join_sponge(self, m: Module) -> MaskedSponge:
        sponge = self._sponge.sponge
        self._gather(m, HASH, sponge.i)
        digests = entering(m, sponge.o, self._sinks(f"{HASH}.back"))
        m.d.comb += [a.eq(b) for a, b in zip(digests, elements(sponge.o.payload.data), strict=True)]
        return sponge

    def _add_rejection(self, modules: dict[str, Module]) -> list[Masked | MaskedComparator]:
        modules[COMPARE] = m = Module()
        m.submodules.compare = compare = MaskedComparator()
        self._gather(m, COMPARE, compare.i)
        sources = []
        for pairs, differs in zip(
            self._sources(f"{SELECT}.out"), elements(compare.o.payload), strict=True
        ):
            sources.append(source := new_stream(3 * WORD_BITS, "options"))
            m.d.comb += [
                source.payload.eq(Cat(pairs.payload, differs)),
                source.valid.eq(pairs.valid & compare.o.valid),
                pairs.ready.eq(source.ready & compare.o.valid),
            ]
        select = selector()
        modules[SELECT] = bridge(select, sources, self._sinks(f"{SELECT}.back"), HalfRateBuffer)
        return [compare, select]

    def _add_gadgets(self, modules: dict[str, Module]) -> list[Masked]:
        first, units = self._halves[0], []
        links = list(first.links())
        for out, name in (ends for ends in links if ends[1] in self._table.gadgets):
            (back,) = (sink for source, sink in links if source == name)
            units.append(unit := self._table.gadgets[name](first.schedule.need(owner(out))))
            modules[name] = bridge(unit, self._sources(out), self._sinks(back))
        return units

    def _spread(self, m: Module, public: Datapath) -> None:
        """Give both halves what the public part makes for them."""
        schedule = self._halves[0].schedule
        given_names = public.units.keys() & (schedule.gated | {SHARED})
        inlets = [(name, name) for name in sorted(given_names)]
        for source, sink in inlets + [e for e in public.links() if owner(e[1]) not in public.units]:
            given, sinks = public.source(source), self._sinks(sink)
            split(m, given, sinks)
            m.d.comb += [each.payload.eq(given.payload) for each in sinks]
