"""The AEADs and the bare ciphers, at each tier."""

import random
from dataclasses import replace

import pytest

from pqhdl.hdl import Status
from pqhdl.platforms.firmware.program import tiers_of
from pqhdl.sim.models.aead import AEADS
from pqhdl.sim.models.block_ciphers import BLOCK_CIPHERS
from pqhdl.sim.riscv.ciphers import cipher_call
from pqhdl.sim.riscv.machine import Buffer
from pqhdl.sim.riscv.workloads import workloads
from support.ciphers import COUNTING, EXAMPLES, FILES, FIRST_NONCES, FIRST_TAGS, known_answers
from support.cores import flip
from support.firmware import NATIVE, Program

TAG = 16
#: `make test` runs these on VexRiscv, and `make test-long` the other tiers.
QUICK = {("ascon-aead128", "instructions"), ("aes-128", "software"), ("romulus-n", "software")}


def on_each_tier(schemes, *, exhaustive=False):
    def choices():
        for scheme in schemes:
            yield (scheme, "software", NATIVE), []
            for tier in tiers_of(scheme):
                suite = [] if (scheme, tier) in QUICK else [pytest.mark.long]
                yield (scheme, tier, "vexriscv"), suite + [pytest.mark.exhaustive] * exhaustive
                yield (scheme, tier, "picorv32"), [pytest.mark.exhaustive]

    cases = [pytest.param(c, id="-".join(c), marks=marks) for c, marks in choices()]
    return pytest.mark.parametrize("program", cases, indirect=True)


@pytest.fixture
def program(request):
    return Program(*request.param)


def call(program, operation, *operands, offset=0):
    """An offset moves each string of bytes by so many more than the one before it."""
    work, skew = cipher_call(program.firmware, operation, *operands), iter(range(1, 9))

    def shifted(argument):
        if isinstance(argument, int):
            return argument
        return Buffer(getattr(argument, "contents", argument), offset * next(skew) % 4)

    work = replace(work, arguments=list(map(shifted, work.arguments)))
    return work.attempt(program.machine, program.image)


def check(program, key, *operands, result, offset=0):
    """Both ways for an AEAD, and on one block and two for a cipher. Gives the cycles."""
    if program.firmware.scheme in AEADS:
        runs = [("encrypt", operands, result), ("decrypt", (*operands[:2], result), operands[2])]
    else:
        runs = [("one_block", operands, result), ("two_blocks", [2 * operands[0]], 2 * result)]
    done = [call(program, name, key, *given, offset=offset) for name, given, _ in runs]
    assert [(r.status, r.buffers[-1]) for r in done] == [(0, expected) for *_, expected in runs]
    return [returned.cycles for returned in done]


def drawn(program, draw, data_size, size):
    sizes = program.firmware.sizes
    return draw(sizes["key"]), draw(sizes["nonce"]), draw(data_size), draw(size)


@on_each_tier(FILES)
def test_every_known_answer(program):
    for *given, result in known_answers(program.firmware.scheme):
        check(program, *given, result=result)


@on_each_tier(AEADS)
def test_the_first_official_answer(program):
    scheme = program.firmware.scheme
    first = COUNTING, FIRST_NONCES[scheme], b"", b""
    check(program, *first, result=bytes.fromhex(FIRST_TAGS[scheme]))


@on_each_tier(AEADS)
def test_any_length_and_alignment_and_no_secret_in_the_cycles(program):
    draw, model = random.Random(0).randbytes, AEADS[program.firmware.scheme]
    for offset, sizes in enumerate([(33, 48), (17, 67), (48, 5), (3, 31)]):
        runs = [drawn(program, draw, *sizes) for _ in range(2)]
        first, second = (check(program, *run, result=model(*run), offset=offset) for run in runs)
        assert first == second


@on_each_tier(AEADS, exhaustive=True)
def test_long_inputs(program):
    """Each counter and offset has been reduced by its polynomial many times by then."""
    draw, model = random.Random(1).randbytes, AEADS[program.firmware.scheme]
    for offset, sizes in enumerate([(2080, 4096), (4099, 2077)]):
        given = drawn(program, draw, *sizes)
        check(program, *given, result=model(*given), offset=offset)


@on_each_tier(AEADS)
def test_a_forgery_gives_no_plaintext(program):
    given = drawn(program, random.Random(2).randbytes, 5, 21)
    sound = [*given[:3], AEADS[program.firmware.scheme](*given)]
    cycles = set()
    for place, bit in [(0, 127), (1, 0), (2, 39), (3, 0), (3, 167), (3, 168), (3, 295)]:
        forged = [flip(x, bit) if n == place else x for n, x in enumerate(sound)]
        returned = program.call("decrypt", *forged[:3], 5, forged[3], 37, Buffer(b"\xee" * 21))
        assert (returned.status, returned.buffers) == (Status.INVALID, [bytes(21)])
        cycles.add(returned.cycles)
    assert len(cycles) == 1
    short = program.call("decrypt", *sound[:3], 5, bytes(TAG - 1), TAG - 1, Buffer(b"\xee"))
    assert (short.status, short.buffers) == (Status.BAD_LENGTH, [b"\xee"])


@on_each_tier(BLOCK_CIPHERS)
def test_blocks_at_any_alignment_and_no_secret_in_the_cycles(program):
    scheme, draw = program.firmware.scheme, random.Random(0).randbytes
    key, plain, sealed = EXAMPLES[scheme]
    for offset in (0, 1):
        other, blocks = draw(len(key)), [draw(16), draw(16)]
        results = [BLOCK_CIPHERS[scheme](other, block) for block in blocks]
        first = check(program, key, plain, result=sealed, offset=offset)
        assert first == check(program, other, blocks[0], result=results[0], offset=offset)
        both = call(program, "two_blocks", other, b"".join(blocks), offset=offset)
        assert both.buffers[-1] == b"".join(results)


@pytest.mark.parametrize("scheme", [*AEADS, *BLOCK_CIPHERS])
def test_what_the_bench_times(scheme):
    program = Program(scheme, "software", NATIVE)
    timed = [w for w in workloads(program.firmware) if w.run(program.machine, None)]
    sizes = [32, 32, 64, 64, 128, 128, 256, 256] if scheme in AEADS else [16, 32]
    assert [work.size for work in timed] == sizes
