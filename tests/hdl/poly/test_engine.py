import pytest
from amaranth import Module
from amaranth.lib import wiring

from pqhdl.hdl.poly.engine import PolynomialEngine
from pqhdl.hdl.poly.program import DECODER, Program
from pqhdl.hdl.poly.ring import Beats, ring
from pqhdl.hdl.stream.stages import register, stream_in, stream_out
from support.polynomials import random_polynomials, schoolbook, to_words
from support.streams import run_streams

Q = 12289
RING = ring(n=64, q=Q)


class Scale(wiring.Component):
    """A unit that the engine has never heard of."""

    def __init__(self, beats):
        ports = {"i": stream_in(beats.with_settings(factor=4)), "o": stream_out(beats.layout)}
        super().__init__(ports)

    def elaborate(self, platform):
        m = Module()
        register(m, self.i, self.o, self.i.payload.data[0] * self.i.payload.factor % Q)
        return m


def engine(program):
    return PolynomialEngine(
        RING,
        [program.steps()],
        lanes=1,
        butterflies=2,
        memories="bram",
        queues={DECODER: 16},
        units={"scale": Scale(Beats(64, RING.modulus, 1))},
    )


def test_a_new_scheme_with_a_unit_of_its_own():
    p = Program()
    held = p.hold(p.ntt(p.decode(14)), 0)
    product = p.intt(p.dot([p.ntt(p.decode(14))], [held]))
    p.give("scale", product - p.decode(14), factor=3)
    p.encode(p.take("scale"), 14)

    _, a, b, c = random_polynomials(64, Q, 4)
    expected = [3 * (x - y) % Q for x, y in zip(schoolbook(a, b, Q), c, strict=True)]
    dut, words = engine(p), to_words(a + b + c, 14)
    results, _ = run_streams(dut, [(dut.to_decoder, words)], dut.from_encoder, 14, stall=0.3)
    assert results == to_words(expected, 14)


def test_programs_that_could_not_run_are_refused():
    p = Program()
    with pytest.raises(ValueError, match="one polynomial at a time"):
        p.encode(p.decode(1) + p.decode(14), 14)
    p.encode(p.decode(14), 14)
    with pytest.raises(ValueError, match="from decoder is never used"):
        p.steps()
