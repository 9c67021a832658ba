"""The ends of masked units, as units of one share's polynomial engine."""

from collections.abc import Collection

from amaranth import Cat, Const, Module, Mux, Value
from amaranth.lib import data, wiring

from ..poly.packing import Packer, Unpacker
from ..poly.ring import Beats
from ..stream.packet import WORD_BITS
from ..stream.stages import Stream, buffered, forward, stream_in, stream_out
from .bits import Word
from .builder import Masked
from .lattice import compress
from .sharing import Sharing

__all__: list[str] = []


class FieldSource(wiring.Component):
    """For each ``request``, sends out a polynomial's ``fields``, and gives what is ``returned``.

    A field narrower than the widest has each of its halves widened with zeros.
    """

    request: Stream
    i: Stream
    fields: Stream
    returned: Stream
    o: Stream

    def __init__(self, beats: Beats, widths: Collection[int]) -> None:
        self._widths, self._unpacker = sorted(widths), Unpacker(beats, widths)
        super().__init__(
            {
                "request": stream_in(self._unpacker.request.payload.shape()),
                "i": stream_in(WORD_BITS),
                "fields": stream_out(beats.lanes * max(widths)),
                "returned": stream_in(beats.layout),
                "o": stream_out(beats.layout),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.unpacker = unpacker = self._unpacker
        beat, (*narrower, widest) = unpacker.o.payload, self._widths

        def widened(field: Value) -> Value:
            value = field
            for bits in narrower:
                zeros = Const(0, (widest - bits) // 2)
                halves = Cat(field[-bits : -bits // 2], zeros, field[-bits // 2 :], zeros)
                value = Mux(beat.bits == bits, halves, value)
            return value

        forward(m, self.request, unpacker.request)
        forward(m, self.i, unpacker.i)
        forward(m, unpacker.o, self.fields, Cat(map(widened, beat.data)))
        forward(m, self.returned, buffered(m, "buffer", self.o))
        return m


class FieldSink(wiring.Component):
    """An encoder: sends out ``coefficients``, and packs the fields that are ``returned``."""

    i: Stream
    coefficients: Stream
    returned: Stream
    o: Stream

    def __init__(self, beats: Beats, widths: Collection[int]) -> None:
        self._beats, self._widths = beats, sorted(widths)
        bits = range(max(widths) + 1)
        tagged = data.StructLayout({"field": max(widths), "bits": bits})
        sent = beats.layout.size + beats.lanes * max(widths).bit_length()
        super().__init__(
            {
                "i": stream_in(beats.with_settings(bits=bits)),
                "coefficients": stream_out(sent),
                "returned": stream_in(data.ArrayLayout(tagged, beats.lanes)),
                "o": stream_out(WORD_BITS),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.packer = packer = Packer(self._beats, self._widths)
        beat, returned = self.i.payload, self.returned.payload
        forward(m, self.i, self.coefficients, Cat(beat.data, beat.bits.replicate(len(beat.data))))
        fields = (lane.field[-bits:] for bits in self._widths for lane in returned)
        forward(m, self.returned, buffered(m, "buffer", packer.i), Cat(*fields, returned[0].bits))
        forward(m, packer.o, self.o)
        return m


def compressor(beats: Beats, widest: int) -> Masked:
    """What stands between the :class:`FieldSink` of each share. The width travels alongside."""
    q = beats.modulus.q

    def function(x: Word, bits: Word) -> Word:
        return [*compress(x, q, widest, kept=bits), *bits]

    inputs = {"x": Sharing.modulo(q), "bits": Sharing.boolean(widest.bit_length())}
    return Masked(function, inputs, lanes=beats.lanes)
