import random

import pytest

from pqhdl.hdl.arith.sampler import TableSampler
from pqhdl.hdl.schemes.frodo import LEVELS
from pqhdl.sim.models import model
from support.cores import case
from support.streams import join, run_streams, split


@pytest.mark.parametrize("level", LEVELS, ids=lambda level: level.n)
@pytest.mark.parametrize("every_word", [False, case(True, quick=False)])
def test_agrees_with_the_specifications_table(level, every_word):
    kem = model(f"frodokem-{level.n}-shake")
    assert tuple(level.table) == kem.table
    edges = [(2 * entry + n) % 65536 for entry in (0, *kem.table) for n in range(-4, 4)]
    words = range(65536) if every_word else edges + random.Random(0).sample(range(65536), 2000)

    dut = TableSampler(level.table)
    quads = [join(words[n : n + 4], 16) for n in range(0, len(words), 4)]
    given, _ = run_streams(dut, [(dut.i, quads)], dut.o, len(quads), stall=0.2)
    expected = kem.sample(b"".join(word.to_bytes(2, "little") for word in words))
    bits = level.secret_bits
    assert [s for quad in given for s in split(quad, bits, 4)] == list(expected % (1 << bits))
