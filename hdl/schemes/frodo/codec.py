"""Between words of bytes and quads of entries: pack, unpack, encode, decode, and the key check."""

from collections.abc import Callable, Collection, Mapping

from amaranth import Cat, Const, Module, Signal, Value
from amaranth.hdl import ValueLike
from amaranth.lib import data, enum, wiring
from amaranth.lib.wiring import In, Out

from ...arith.lanes import QUAD
from ...stream.gearbox import Gearbox, regroup
from ...stream.packet import WORD_BITS, split
from ...stream.pipe import Consumer
from ...stream.stages import (
    Port,
    Stream,
    buffered,
    fires,
    forward,
    new_stream,
    stream_in,
    stream_out,
)
from ...stream.unit import Unit, control
from .parameters import Level


class Form(enum.Enum, shape=2):
    PLAIN = 0  # 16 bits an entry, little-endian
    PACKED = 1  # D bits an entry, the most significant first
    MESSAGE = 2  # B bits an entry, which are its top bits


_Converter = Callable[[Module, Stream, Stream], None]


def widened(quad: data.View) -> Value:
    """A quad as a word of the plain form."""
    return Cat(Cat(entry, Const(0, 16))[:16] for entry in quad)


def _mirror(value: ValueLike, width: int) -> Value:
    """Reverse each ``width`` bits. Doing so on both sides makes a gearbox run top bit first."""
    return Cat(part[::-1] for part in split(value, width))


def _route(
    m: Module,
    form: "enum.EnumView[Form]",
    source: Port,
    sink: Port,
    converters: Mapping[Form, _Converter],
) -> None:
    """Pass ``source`` through the converter for ``form``."""
    for n, (case, convert) in enumerate(converters.items()):
        before = new_stream(source.payload.shape(), f"{case.name.lower()}_in")
        after = new_stream(sink.payload.shape(), f"{case.name.lower()}_out")
        convert(m, before, after)
        m.d.comb += [
            before.payload.eq(source.payload),
            before.valid.eq(source.valid & (form == case)),
            after.ready.eq(sink.ready),
        ]
        with m.If((form == case) | (n == 0)):  # the first also serves the forms not built
            m.d.comb += [
                source.ready.eq(before.ready),
                sink.valid.eq(after.valid),
                sink.payload.eq(after.payload),
            ]


class CodecPorts(Unit):
    i: Stream[Signal]
    quads_out: Stream[data.View]
    quads_in: Stream[data.View]
    o: Stream[Signal]

    def __init__(self, level: Level, command: data.StructLayout, **more: wiring.Member) -> None:
        self._level, self._quad = level, data.ArrayLayout(level.entry_bits, QUAD)
        inward = {"i": stream_in(WORD_BITS), "quads_out": stream_out(self._quad)}
        outward = {"quads_in": stream_in(self._quad), "o": stream_out(WORD_BITS)}
        super().__init__({"control": In(control(command)), **inward, **outward, **more})


class Codec(CodecPorts):
    """Converts in the form of the latest command, a quad a cycle in either direction.

    Only the forms named in ``inward`` and ``outward`` are built.
    """

    COMMAND = data.StructLayout({"form": Form})

    def __init__(
        self, level: Level, *, inward: Collection[Form], outward: Collection[Form]
    ) -> None:
        self._inward = [form for form in Form if form in inward]
        self._outward = [form for form in Form if form in outward]
        super().__init__(level, self.COMMAND)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        form = Signal(Form)
        with m.If(self.control.start):
            m.d.sync += form.eq(self.control.command.form)
        m.d.comb += [
            self.control.busy.eq(self.quads_out.valid | self.o.valid),
            self.control.stalled.eq(~(fires(self.quads_out) | fires(self.o))),
        ]
        inward = {Form.PLAIN: self._narrow, Form.PACKED: self._unpack, Form.MESSAGE: self._encode}
        outward = {Form.PACKED: self._pack, Form.MESSAGE: self._decode}
        quads, words = buffered(m, "inward", self.quads_out), buffered(m, "outward", self.o)
        _route(m, form, self.i, quads, {f: inward[f] for f in self._inward})
        _route(m, form, self.quads_in, words, {f: outward[f] for f in self._outward})
        return m

    def _narrow(self, m: Module, words: Stream[Signal], quads: Stream[data.View]) -> None:
        bits = self._level.entry_bits
        forward(m, words, quads, Cat(part[:bits] for part in split(words.payload, 16)))

    def _unpack(self, m: Module, words: Stream[Signal], quads: Stream[data.View]) -> None:
        m.submodules.unpack = gearbox = Gearbox(WORD_BITS, self._quad.size)
        forward(m, words, gearbox.i, _mirror(words.payload, 8))
        forward(m, gearbox.o, quads, _mirror(gearbox.o.payload, self._level.entry_bits))

    def _pack(self, m: Module, quads: Stream[data.View], words: Stream[Signal]) -> None:
        m.submodules.pack = gearbox = Gearbox(self._quad.size, WORD_BITS)
        forward(m, quads, gearbox.i, _mirror(quads.payload, self._level.entry_bits))
        forward(m, gearbox.o, words, _mirror(gearbox.o.payload, 8))

    def _encode(self, m: Module, words: Stream[Signal], quads: Stream[data.View]) -> None:
        bits = self._level.message_bits
        m.submodules.encode = gearbox = Gearbox(WORD_BITS, QUAD * bits)
        below = Const(0, self._level.entry_bits - bits)
        forward(m, words, gearbox.i)
        forward(m, gearbox.o, quads, Cat(Cat(below, top) for top in split(gearbox.o.payload, bits)))

    def _decode(self, m: Module, quads: Stream[data.View], words: Stream[Signal]) -> None:
        bits = self._level.message_bits
        rounded = [(entry[-bits:] + entry[-bits - 1])[:bits] for entry in quads.payload]
        regroup(m, "decode", quads, words, Cat(rounded))


class SecretCheck(Consumer[Signal]):
    """Watches words of S. ``failed`` rises two cycles after an entry that is no sample modulo q.

    The lanes take only a sample's few bits, so any other entry would give a wrong answer.
    """

    failed: Signal

    def __init__(self, level: Level) -> None:
        self._level = level
        super().__init__(WORD_BITS, failed=Out(1))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        level = self._level
        bits, largest = level.secret_bits, level.largest_sample

        def is_sample(entry: Value) -> Value:
            signs = entry[bits - 1 : level.entry_bits]
            low = entry[: bits - 1]
            positive = ~signs.any() & (low <= largest)
            return positive | (signs.all() & (low >= (1 << len(low)) - largest))

        wrong = Signal(QUAD)
        m.d.comb += self.i.ready.eq(1)
        with m.If(self.i.valid):
            m.d.sync += wrong.eq(~Cat(map(is_sample, split(self.i.payload, 16))))
        m.d.sync += self.failed.eq(self.failed | wrong.any())
        return m
