"""The core sha3, against Python's own library."""

import hashlib
import random

import pytest

from pqhdl.hdl import InputError, Status
from pqhdl.sim.models import model
from support.cores import FITTED, JOINED, real_core, status_of

RATES = {"sha3-224": 144, "sha3-256": 136, "sha3-384": 104, "sha3-512": 72}
RATES |= {"shake128": 168, "shake256": 136}
alone_and_joined = pytest.mark.parametrize(
    "create",
    [
        lambda: real_core("sha3"),
        pytest.param(lambda: real_core(JOINED, **FITTED), marks=pytest.mark.long),
    ],
    ids=["alone", "joined"],
)


@alone_and_joined
@pytest.mark.parametrize("name", RATES)
def test_messages_at_each_edge_of_a_word_and_a_block(create, name):
    host, rate, size = create().as_set(name).host, RATES[name], model(name).size or 40
    for length in (0, 1, 7, 8, 9, rate - 8, rate - 1, rate, rate + 1, 2 * rate - 1, 2 * rate, 1000):
        message = random.Random(length).randbytes(length)
        assert host.hash(message, size) == model(name).hash(message, size), length


def test_the_model_gives_nists_example():
    digest = model("sha3-224").hash(b"\xa3" * 200, 28)
    assert digest.hex() == "9376816aba503f72f96ce7eb65ac095deee3be4bf9bbc2a1cb7e11e0"


@alone_and_joined
def test_digests_of_any_size(create):
    host = create().as_set("shake128").host
    for size in (*range(18), 167, 168, 169, 336, 2048, 70_001):
        assert host.hash(b"abc", size) == hashlib.shake_128(b"abc").digest(size), size


@alone_and_joined
@pytest.mark.parametrize("name", RATES)
def test_a_block_takes_a_cycle_a_round(create, name):
    host, cycles = create().as_set(name).host, []
    for blocks in (10, 110):
        host.hash(bytes(blocks * RATES[name]), model(name).size or 32)
        cycles.append(host.cycles["hash"])
    assert cycles[1] - cycles[0] == 100 * 24


def test_a_fixed_digest_has_only_its_own_size():
    host = real_core("sha3").as_set("sha3-256").host
    for size in (0, 28, 31, 33, 32 + (1 << 8), 32 + (1 << 31)):
        assert status_of(host.call, "hash", size.to_bytes(4, "little"), b"abc") == Status.BAD_LENGTH
    with pytest.raises(InputError, match="cannot be 28; choose from 32"):
        host.hash(b"abc", 28)
    with pytest.raises(InputError, match="shake256 needs the digest's size"):
        host.hash(b"abc", set="shake256")
    assert host.hash(b"abc") == hashlib.sha3_256(b"abc").digest()
