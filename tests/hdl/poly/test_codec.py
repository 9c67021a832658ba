import random
from fractions import Fraction
from math import floor

import pytest
from amaranth import ResetInserter, Signal

from pqhdl.hdl import catalog
from pqhdl.hdl.arith.modulus import Modulus
from pqhdl.hdl.poly.codec import Decoder, Encoder, RangeCheck
from pqhdl.hdl.poly.ring import Beats
from support.polynomials import from_beats, random_polynomials, to_beats, to_words
from support.streams import run_streams, simulate


def nearest(numerator, denominator):
    return floor(Fraction(numerator, denominator) + Fraction(1, 2))


def compress(f, q, d):
    return f if d == q.bit_length() else [nearest(x << d, q) % (1 << d) for x in f]


def decompress(f, q, d):
    return [y % q if d == q.bit_length() else nearest(y * q, 1 << d) for y in f]


def every_value_below(limit):
    return [x % limit for x in range(-(-limit // 64) * 64)]


@pytest.mark.parametrize("d", range(1, 13))
def test_every_value_modulo_3329(d):
    q, options = 3329, {"n": 64, "lanes": 8, "d": d}
    dut, values = catalog.core("encoder", **options), every_value_below(q)
    words = to_words(compress(values, q, d), d)
    assert run_streams(dut, [(dut.i, to_beats(values, 12, 8))], dut.o, len(words))[0] == words

    dut, fields = catalog.core("decoder", **options), every_value_below(1 << d)
    beats = to_beats(decompress(fields, q, d), 12, 8)
    assert run_streams(dut, [(dut.i, to_words(fields, d))], dut.o, len(beats))[0] == beats


@pytest.mark.parametrize("lanes", [1, 2, 4, 16])
@pytest.mark.parametrize(
    ("q", "widths"),
    [
        (3329, (1, 4, 10, 12)),
        (3329, (1, 5, 11)),
        (3, (1, 2)),
        (12289, (3, 14)),
        (4293918721, (7, 31, 32)),
    ],
)
def test_the_width_changes_between_polynomials(q, widths, lanes):
    beats, bits = Beats(64, Modulus(q), lanes), q.bit_length()
    order = [*widths, *random.Random(0).choices(widths, k=5)]
    jobs = list(zip(random_polynomials(64, q, len(order)), order, strict=True))
    words = [word for f, d in jobs for word in to_words(compress(f, q, d), d)]
    for stall in (0, 0.4):
        dut = Encoder(beats, widths)
        given = [beat for f, d in jobs for beat in to_beats(f, bits, lanes, d)]
        assert run_streams(dut, [(dut.i, given)], dut.o, len(words), stall=stall)[0] == words

        dut = Decoder(beats, widths)
        inputs = [(dut.request, order), (dut.i, words)]
        results, _ = run_streams(dut, inputs, dut.o, len(given), stall=stall)
        expected = [decompress(compress(f, q, d), q, d) for f, d in jobs]
        assert from_beats(results, bits, lanes, 64) == expected


@pytest.mark.parametrize("q", [3329, 7681, 12289, 65521])
def test_range_check_sees_each_position(q):
    bits = q.bit_length()

    dut, clear = RangeCheck(Modulus(q)), Signal()
    # Read from the wrong place, the low ones would look too large.
    good = [(q - 1, (1 << bits - 1) - 1)[n % 3 > 0] for n in range(64)]

    async def bench(ctx):
        for position in (None, *range(64)):
            values = [q if n == position else x for n, x in enumerate(good)]
            for n, word in enumerate(to_words(values, bits)):
                ctx.set(dut.i.payload, word)
                ctx.set(dut.i.valid, 1)
                await ctx.tick()
                ctx.set(dut.i.valid, 0)
                for _ in range(n % 2):
                    await ctx.tick()
            await ctx.tick().repeat(2)
            assert ctx.get(dut.failed) == (position is not None)
            ctx.set(clear, 1)
            await ctx.tick()
            ctx.set(clear, 0)

    simulate(ResetInserter(clear)(dut), bench)
