import random

import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from pqhdl.hdl.symmetric.aes import ROUNDS, STAGE_COUNTS, Aes
from support.streams import run_streams, simulate

EVERY_SIZE = [(bits, stages) for bits, counts in STAGE_COUNTS.items() for stages in counts]
FIPS_197 = {128: "69c4e0d86a7b0430d8cdb78070b4c55a", 256: "8ea2b7ca516745bfeafc49904b496089"}


def number(data):
    return int.from_bytes(data, "little")


def reference(key, block):
    return Cipher(algorithms.AES(key), modes.ECB()).encryptor().update(block)


def encrypt(stages, key, blocks, stall=0.0):
    dut = Aes(stages, key_bits=8 * len(key))
    inputs = [(dut.key, [number(key)]), (dut.i, list(map(number, blocks)))]
    given, cycles = run_streams(dut, inputs, dut.o, len(blocks), stall=stall)
    return [block.to_bytes(16, "little") for block in given], cycles


@pytest.mark.parametrize(("bits", "stages"), EVERY_SIZE)
def test_fips_197_example_at_full_rate(bits, stages):
    blocks, cycles = encrypt(stages, bytes(range(bits // 8)), [bytes(range(0, 256, 17))] * 5)
    assert blocks == [bytes.fromhex(FIPS_197[bits])] * 5
    assert cycles[-1] - cycles[0] == 4 * ROUNDS[bits] // stages


@pytest.mark.parametrize(("bits", "stages"), EVERY_SIZE)
def test_random_blocks_with_stalls(bits, stages):
    generator = random.Random(stages)
    key, blocks = generator.randbytes(bits // 8), [generator.randbytes(16) for _ in range(29)]
    assert encrypt(stages, key, blocks, stall=0.5)[0] == [reference(key, b) for b in blocks]


@pytest.mark.parametrize(("bits", "stages"), [(128, 1), (128, 10), (256, 2)])
def test_a_new_key_spares_the_block_in_flight(bits, stages):
    dut, keys, given = Aes(stages, key_bits=bits), [bytes([n]) * (bits // 8) for n in (1, 2)], []

    async def bench(ctx):
        ctx.set(dut.o.ready, 1)
        steps = [(dut.key, keys[0]), (dut.i, bytes(16)), (dut.key, keys[1]), (dut.i, bytes(16))]
        for _ in range(200):
            for port in (dut.key, dut.i):
                ctx.set(port.valid, bool(steps) and port is steps[0][0])
            if steps:
                ctx.set(steps[0][0].payload, number(steps[0][1]))
                steps = steps[ctx.get(steps[0][0].ready) :]
            if ctx.get(dut.o.valid):
                given.append(ctx.get(dut.o.payload))
            await ctx.tick()

    simulate(dut, bench)
    assert given == [number(reference(key, bytes(16))) for key in keys]
