import random

import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from pqhdl.hdl.symmetric.aes import STAGE_COUNTS, Aes128
from support.streams import run_streams, simulate


def number(data):
    return int.from_bytes(data, "little")


def reference(key, block):
    return Cipher(algorithms.AES(key), modes.ECB()).encryptor().update(block)


def encrypt(stages, key, blocks, stall=0.0):
    dut = Aes128(stages)
    inputs = [(dut.key, [number(key)]), (dut.i, list(map(number, blocks)))]
    given, cycles = run_streams(dut, inputs, dut.o, len(blocks), stall=stall)
    return [block.to_bytes(16, "little") for block in given], cycles


@pytest.mark.parametrize("stages", STAGE_COUNTS)
def test_fips_197_example_at_full_rate(stages):
    blocks, cycles = encrypt(stages, bytes(range(16)), [bytes(range(0, 256, 17))] * 5)
    assert blocks == [bytes.fromhex("69c4e0d86a7b0430d8cdb78070b4c55a")] * 5
    assert cycles[-1] - cycles[0] == 4 * 10 // stages


@pytest.mark.parametrize("stages", STAGE_COUNTS)
def test_random_blocks_with_stalls(stages):
    generator = random.Random(stages)
    key, *blocks = (generator.randbytes(16) for _ in range(30))
    assert encrypt(stages, key, blocks, stall=0.5)[0] == [reference(key, b) for b in blocks]


@pytest.mark.parametrize("stages", [1, 10])
def test_a_new_key_spares_the_block_in_flight(stages):
    dut, keys, given = Aes128(stages), [bytes([n]) * 16 for n in (1, 2)], []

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
