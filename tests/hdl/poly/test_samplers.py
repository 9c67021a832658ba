import random

import pytest

from pqhdl.hdl import catalog
from support.polynomials import to_beats, to_words
from support.streams import run_streams


@pytest.mark.parametrize("lanes", [1, 4])
@pytest.mark.parametrize(
    ("q", "eta"), [(3, 1), (17, 9), (3329, 2), (3329, 3), (7681, 4), (12289, 16)]
)
def test_binomial(q, eta, lanes):
    generator, ones = random.Random(0), (1 << eta) - 1
    fields = [*(n % 4**eta for n in range(256)), ones, ones << eta]
    fields += [generator.getrandbits(2 * eta) for _ in range(62)]
    samples = [((x & ones).bit_count() - (x >> eta).bit_count()) % q for x in fields]
    dut = catalog.core("binomial-sampler", n=64, q=q, eta=eta, lanes=lanes)
    beats = to_beats(samples, q.bit_length(), lanes)
    words = to_words(fields, 2 * eta)
    assert run_streams(dut, [(dut.i, words)], dut.o, len(beats), stall=0.2)[0] == beats


@pytest.mark.parametrize("stall", [0, 0.4])
@pytest.mark.parametrize("lanes", [1, 2, 4, 8, 16])
def test_rejection(lanes, stall):
    q, generator, given, expected = 3329, random.Random(lanes), [], []
    for rejected in (0, 0.9, 0.2, 0.5, 0.2, 0):
        candidates, kept = [], []
        # Some polynomials end with their last beat, and some have beats to drop.
        spare = generator.choice([0, 20])
        while len(kept) < 64 + spare or len(candidates) % lanes:
            low, high = (q, 4095) if generator.random() < rejected else (0, q - 1)
            candidates.append(generator.choice([low, high, generator.randint(low, high)]))
            kept = [x for x in candidates if x < q]
        first, *rest = to_beats(candidates, 12, lanes)
        given += [first | 1 << 12 * lanes, *rest]
        expected += to_beats(kept[:64], 12, lanes)
    dut = catalog.core("rejection-sampler", n=64, lanes=lanes)
    results, cycles = run_streams(dut, [(dut.i, given)], dut.o, len(expected), stall=stall)
    assert results == expected
    assert stall or cycles[-1] <= len(given) + 5
