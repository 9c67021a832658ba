"""The ciphers that do a round a cycle."""

import random

import pytest

from pqhdl.hdl import catalog
from pqhdl.hdl.symmetric.aes import IteratedAes
from pqhdl.hdl.symmetric.ascon import AsconPermutation
from pqhdl.hdl.symmetric.gift import Gift
from pqhdl.sim.models import block_ciphers
from pqhdl.sim.models.symmetric import ascon_permutation
from support.ciphers import EXAMPLES
from support.streams import join, run_streams, split

UNITS = {
    "aes-128": (IteratedAes, 10),
    "gift-128": (lambda: catalog.design("gift-128").create(), 40),
    "giftb-128": (lambda: Gift(sliced=True), 40),
    "skinny-128-384": (lambda: catalog.design("skinny-128-384").create(), 56),
    "skinny-128-384-plus": (lambda: catalog.design("skinny-128-384", rounds=40).create(), 40),
}


def results(dut, requests, **stalls):
    """Each request is its fields in order, as bytes."""
    payloads = [int.from_bytes(b"".join(fields), "little") for fields in requests]
    given, cycles = run_streams(dut, [(dut.i, payloads)], dut.o, len(requests), **stalls)
    return [block.to_bytes(16, "little") for block in given], cycles


@pytest.mark.parametrize("name", UNITS)
def test_the_authors_example_at_a_round_a_cycle(name):
    (key, plain, sealed), (build, rounds) = EXAMPLES[name], UNITS[name]
    given, cycles = results(build(), [(plain, key)] * 2)
    assert (given, cycles) == ([sealed] * 2, [rounds + 1, 2 * rounds + 2])


@pytest.mark.parametrize("name", UNITS)
def test_a_key_for_each_block_under_stalls(name):
    draw, model = random.Random(0).randbytes, block_ciphers.BLOCK_CIPHERS.get(name)
    requests = [(draw(16), draw(len(EXAMPLES[name][0]))) for _ in range(4)]
    expected = [(model or block_ciphers.gift)(key, block) for block, key in requests]
    assert results(UNITS[name][0](), requests, stall=0.6)[0] == expected


@pytest.mark.parametrize(("name", "rounds"), [("skinny-128-384", 56), ("skinny-128-384-plus", 40)])
def test_skinny_both_ways(name, rounds):
    dut = catalog.design("skinny-128-384", rounds=rounds, inverse=1).create()
    key, plain, sealed = EXAMPLES[name]
    given, cycles = results(dut, [(sealed, key, b"\1"), (plain, key, b"\0")])
    assert (given, cycles) == ([plain, sealed], [2 * rounds + 1, 3 * rounds + 2])


def test_ascons_permutation():
    dut, state, counts = AsconPermutation(), random.Random(0).getrandbits(320), (12, 8, 1)
    requests = [state | rounds << 320 for rounds in counts]
    expected = [join(ascon_permutation(*split(state, 64, 5), rounds=n), 64) for n in counts]
    assert run_streams(dut, [(dut.i, requests)], dut.o, 3, stall=0.3)[0] == expected
