"""The blocks that have the sponge's ports: TurboSHAKE, SHA-2, Ascon and ChaCha20."""

import random
import re

import pytest

from pqhdl.hdl import catalog
from pqhdl.hdl.symmetric.aes_ctr import AesCtr
from pqhdl.hdl.symmetric.digests import Digests
from pqhdl.hdl.symmetric.sha2 import Sha2
from pqhdl.sim.models import symmetric
from support.digests import run_digests
from support.vectors import vector_files

ASCON = [symmetric.ascon_hash256, symmetric.ascon_xof128, symmetric.ascon_xof_v12]


def message(size):
    return random.Random(size).randbytes(size)


def check(dut, models, jobs, stall=0.0):
    expected = [models[function](text, size) for function, text, size in jobs]
    assert run_digests(dut, jobs, stall=stall)[0] == expected


@pytest.mark.parametrize("domain", [0x01, 0x07, 0x7F])
def test_turboshake(domain):
    models = [symmetric.turboshake(strength, domain) for strength in (128, 256)]
    jobs = [(n % 2, message(n), 300 - n) for n in (0, 1, 135, 136, 137, 166, 167, 168)]
    check(catalog.core("turboshake", domain=domain), models, jobs, stall=0.2)


def test_turboshake_on_the_rfcs_vectors():
    (path,) = vector_files("sha3/TurboSHAKE.txt")
    pattern = (
        r"TurboSHAKE(\d+)\(M=(?:`00`\^0|ptn\(17\*\*([012]) bytes\)), D=`1F`, (\d+)\):\s+`(.*?)`"
    )
    found = re.findall(pattern, path.read_text(), re.DOTALL)
    jobs = [
        (
            strength == "256",
            bytes(n % 251 for n in range(17 ** int(power) if power else 0)),
            int(size),
        )
        for strength, power, size, _ in found
    ]
    assert len(jobs) >= 8
    digests, _ = run_digests(catalog.core("turboshake"), jobs)
    assert digests == [bytes.fromhex(digest) for *_, digest in found]


@pytest.mark.parametrize(("function", "block"), [(0, 64), (1, 128)])
def test_sha2_around_each_edge_of_its_padding(function, block):
    room = block - block // 8
    sizes = [0, 1, 7, 8, 9, room - 9, room - 8, room - 1, room, room + 7, block - 1, block, 300]
    models = [symmetric.fixed("sha256"), symmetric.fixed("sha512")]
    jobs = [(function, message(size), block // 2) for size in sizes]
    check(catalog.core("sha-2"), models, jobs, stall=0.3)


def test_a_block_of_sha2_takes_four_cycles_over_its_rounds():
    def total(function, size):
        return run_digests(catalog.core("sha-2"), [(function, bytes(size), 32)])[1][-1]

    assert (total(0, 128) - total(0, 0), total(1, 256) - total(1, 0)) == (2 * 68, 2 * 84)


@pytest.mark.parametrize("rounds", [1, 2, 3, 4])
def test_ascon(rounds):
    jobs = [(n % 3, message(n), 3 * n) for n in range(18)]
    check(catalog.core("ascon", rounds=rounds), ASCON, jobs, stall=0.3)


def test_ascon_of_nothing():
    """The first known answer of each, from SP 800-232's files and the designers' for v1.2."""
    digests, _ = run_digests(catalog.core("ascon"), [(n, b"", 8) for n in range(3)])
    assert [d.hex() for d in digests] == [
        "0b3be5850f2f6b98",
        "473d5e6164f58b39",
        "5d4cbde6350ea4c1",
    ]


@pytest.mark.parametrize(("function", "name"), [(0, "hash256"), (1, "xof128"), (2, "xofv12")])
def test_ascon_on_its_files(function, name):
    (path,) = vector_files(f"lwc/ascon/ascon{name}/*.txt")
    found = re.findall(r"Msg = (\w*)\s+MD = (\w+)", path.read_text())
    jobs = [(function, bytes.fromhex(text), len(digest) // 2) for text, digest in found]
    expected = [bytes.fromhex(digest) for _, digest in found]
    assert len(jobs) >= 50
    assert [ASCON[function](text, size) for _, text, size in jobs] == expected
    assert run_digests(catalog.core("ascon", rounds=4), jobs)[0] == expected


@pytest.mark.parametrize("stall", [0, 0.8])
def test_chacha20(stall):
    jobs = [(0, message(40), 700), (0, bytes(40), 3), (0, b"\xff" * 40, 64)]
    check(catalog.core("chacha20"), [symmetric.chacha20], jobs, stall)


def test_chacha20_gives_a_block_in_21_cycles():
    _, cycles = run_digests(catalog.core("chacha20"), [(0, bytes(40), 6 * 64)])
    assert cycles[40] - cycles[0] == 5 * 21


def test_primitives_take_turns():
    models = [symmetric.fixed("sha256"), symmetric.fixed("sha512"), symmetric.aes_256_ctr]
    jobs = [(2, message(33), 100), (0, b"abc", 32), (2, message(34), 16), (1, b"abc", 64)]
    check(Digests([Sha2(), AesCtr(2)]), models, jobs, stall=0.3)
