import hashlib
import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pqhdl.hdl.symmetric.keccak import FOLDS
from pqhdl.hdl.symmetric.sponge import FIPS_202, SHAKE128, Sponge
from support.digests import run_digests
from support.vectors import vector_files

BY_NAME = {function.name: function for function in FIPS_202}


def reference(name, message, size):
    hasher = hashlib.new(name.replace("-", "_").replace("shake", "shake_"), message)
    return hasher.digest(size) if "shake" in name else hasher.digest()


def run(jobs, dut=None, **stalls):
    dut = dut or Sponge()
    jobs = [(dut.functions.index(BY_NAME[name]), *rest) for name, *rest in jobs]
    return run_digests(dut, jobs, **stalls)


def job(name, message, size):
    return name, message, size if "shake" in name else int(name[-3:]) // 8


JOB = st.builds(job, st.sampled_from(list(BY_NAME)), st.binary(max_size=400), st.integers(0, 400))


@settings(max_examples=12)
@given(st.lists(JOB, min_size=1, max_size=4), st.sampled_from([0, 0.4, 0.8]), st.integers())
def test_agrees_with_hashlib(jobs, stall, seed):
    assert run(jobs, stall=stall, seed=seed)[0] == [reference(*job) for job in jobs]


@pytest.mark.parametrize("function", FIPS_202, ids=lambda function: function.name)
def test_lengths_around_a_word_and_a_block(function):
    rate = function.rate
    sizes = [*range(10), *range(rate - 9, rate + 2), 2 * rate - 1, 2 * rate]
    jobs = [job(function.name, random.Random(size).randbytes(size), size) for size in sizes]
    assert run(jobs)[0] == [reference(*job) for job in jobs]


def test_transfers_hide_behind_the_permutation():
    def total(blocks_in, blocks_out, messages=1):
        return run([("shake128", bytes(168 * blocks_in - 1), 168 * blocks_out)] * messages)[1][-1]

    alone = total(1, 1)
    assert total(5, 1) - alone == total(1, 5) - alone == 4 * 24
    assert total(1, 1, messages=5) - alone == 4 * 26


@pytest.mark.parametrize("folds", FOLDS[1:])
def test_folded(folds):
    sizes = [("shake128", 168, 337), ("sha3-256", 135, 0), ("shake256", 0, 3), ("sha3-512", 150, 0)]
    jobs = [job(name, random.Random(size).randbytes(size), out) for name, size, out in sizes]
    assert run(jobs, Sponge(folds=folds), stall=0.5)[0] == [reference(*job) for job in jobs]


def test_folded_transfers_hide_too():
    def total(blocks):
        return run([("shake128", bytes(168 * blocks - 1), 168 * blocks)], Sponge(folds=4))[1][-1]

    assert total(3) - total(1) == 4 * 4 * 24


@pytest.mark.parametrize("folds", [1, 4])
def test_small_input_buffer(folds):
    dut = Sponge([SHAKE128], longest_message=23, whole_words=True, folds=folds)
    jobs = [("shake128", bytes(range(size)), 200) for size in (0, 8, 18, 23)]
    assert run(jobs, dut, stall=0.3)[0] == [reference(*job) for job in jobs]


@pytest.mark.parametrize("name", ["sha3-256", "sha3-512"])
def test_a_hash_can_make_way_for_another(name):
    rate, size = BY_NAME[name].rate, int(name[-3:]) // 8
    message, other = random.Random(0).randbytes(3 * rate + 5), job("shake128", b"between", 400)

    def after_another(*part):
        # The other hash is long, so that this one's first block is waiting when it ends.
        between, given = run([other, (name, *part)], Sponge(pausing=True))[0]
        assert between == reference(*other)
        return given

    state = after_another(message[:rate], 200, "suspends")
    state = after_another(state + message[rate : 3 * rate], 200, "resumes", "suspends")
    assert after_another(state + message[3 * rate :], size, "resumes") == reference(
        name, message, 0
    )


@pytest.mark.parametrize("name", BY_NAME)
def test_cavp_files(name):
    jobs, expected = [], []
    for path in vector_files(f"sha3/{name.upper().replace('-', '_')}*.rsp"):
        pattern = r"(?:\nLen = (\d+)\s+)?Msg = (\w+)\s+(?:MD|Output) = (\w+)"
        for bits, message, digest in re.findall(pattern, path.read_text()):
            jobs.append((name, b"" if bits == "0" else bytes.fromhex(message), len(digest) // 2))
            expected.append(bytes.fromhex(digest))
    assert len(jobs) > 10
    assert run(jobs)[0] == expected
