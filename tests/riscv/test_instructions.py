"""The stateless instructions and the two adapters, in Amaranth's simulator."""

import random

import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from pqhdl.hdl import InputError, catalog
from pqhdl.platforms.soc.intrinsics import describe_instructions
from pqhdl.sim.models import block_ciphers
from support.streams import join, run_streams, simulate, split

Q = 3329


def execute(extension, calls, **stalls):
    """The results of ``(instruction, a, b)``, and their cycles."""
    design = catalog.design(extension)
    codes, dut = describe_instructions(design), design.create()
    layout = dut.i.payload.shape()
    requests = [
        layout.const({"a": a, "b": b} | {f: codes[name][f] for f in ("funct3", "funct7")}).as_bits()
        for name, a, b in calls
    ]
    return run_streams(dut, [(dut.i, requests)], dut.o, len(calls), **stalls)


def halves(*values):
    return join(values, 16)


def rotated(x, *places):
    """The XOR of ``x`` rotated left by each."""
    total = 0
    for n in places:
        total ^= (x << n | x >> 32 - n) % 2**32
    return total


def test_packed_arithmetic_under_stalls():
    generator, edges = random.Random(0), (0, 1, Q // 2, Q - 1)
    pairs = [(a, b) for a in edges for b in edges]
    pairs += [(generator.randrange(Q), generator.randrange(Q)) for _ in range(100)]
    laws = {
        "add": lambda a, b: a + b,
        "subtract": lambda a, b: a - b,
        "multiply": lambda a, b: a * b * pow(4096, -1, Q),
    }
    calls = [(f"kyber_{name}", halves(a, b), halves(b, a)) for name in laws for a, b in pairs]
    expected = [halves(law(a, b) % Q, law(b, a) % Q) for law in laws.values() for a, b in pairs]
    assert execute("riscv-kyber", calls, stall=0.3)[0] == expected


@pytest.mark.parametrize("d", [1, 4, 5, 10, 11])
def test_compression_of_every_residue_at_one_a_cycle(d):
    pairs = [(x, Q - 1 - x) for x in range(Q // 2 + 1)]
    results, cycles = execute("riscv-kyber", [("kyber_compress", halves(*p), d) for p in pairs])
    assert results == [halves(*(((x << d + 1) + Q) // (2 * Q) % 2**d for x in p)) for p in pairs]
    assert cycles == list(range(1, len(pairs) + 1))


@pytest.mark.parametrize("eta", [2, 3])
def test_binomial_samples_ignore_the_bits_above(eta):
    fields = [(x, 4**eta - 1 - x // 3) for x in range(4**eta)]
    calls = [(f"kyber_cbd{eta}", join(pair, 2 * eta) | 0xABCDE << 4 * eta, 0) for pair in fields]

    def sample(field):
        plus, minus = split(field, eta, 2)
        return (plus.bit_count() - minus.bit_count()) % Q

    assert execute("riscv-kyber", calls)[0] == [halves(*map(sample, pair)) for pair in fields]


def test_steps_of_sha_256_sneik_and_frodo():
    draw = random.Random(0).getrandbits
    laws = {
        ("aes-sha2", "sha256_sum0"): lambda a, x: a + rotated(x, 30, 19, 10),
        ("aes-sha2", "sha256_sum1"): lambda a, x: a + rotated(x, 26, 21, 7),
        ("aes-sha2", "sha256_sigma0"): lambda a, x: a + (rotated(x, 25, 14) ^ x >> 3),
        ("aes-sha2", "sha256_sigma1"): lambda a, x: a + (rotated(x, 15, 13) ^ x >> 10),
        ("sneik", "sneik_first"): lambda a, b: rotated(a, 0, 24, 25) ^ rotated(b, 1),
        ("sneik", "sneik_second"): lambda a, b: rotated(a, 0, 9, 17) ^ b,
        ("frodo-shake", "frodo_dot"): lambda a, b: (a * b + (a >> 16) * (b >> 16)) % 2**16,
    }
    for (extension, name), law in laws.items():
        pairs = [(draw(32), draw(32)) for _ in range(20)]
        results, _ = execute(f"riscv-{extension}", [(name, *pair) for pair in pairs])
        assert results == [law(*pair) % 2**32 for pair in pairs]


def test_steps_of_gift_skinny_and_ascon():
    draw, sbox = random.Random(0).getrandbits, block_ciphers.SKINNY_SBOX

    def perm_bits(n, a, b):
        places = [i // 4 + 8 * ((3 * i + n) % 4) for i in range(32)]
        return b ^ sum((a >> (i ^ 24) & 1) << (place ^ 24) for i, place in enumerate(places))

    def row(n, a, b):
        return rotated(join([sbox[x] for x in split(a, 8, 4)], 8) ^ b, 8 * n)

    def tweakey(n, a, b):
        cells = split(a | b << 32, 8, 8)
        return join([cells[i - 8] for i in ((9, 15, 8, 13), (10, 14, 12, 11))[n]], 8)

    def spread(n, a, b):
        first, second = ((19, 28), (61, 39), (1, 6), (10, 17), (7, 41))[n]
        twice = join([a, b, a, b], 32)
        return (twice ^ twice >> first ^ twice >> second) % 2**32

    for unit, step, count, law in (
        ("gift", "slice", 4, perm_bits),
        ("skinny", "row", 4, row),
        ("skinny", "tweakey", 2, tweakey),
        ("ascon", "spread", 5, spread),
    ):
        given = [(n, draw(32), draw(32)) for n in range(count) for _ in range(8)]
        results, _ = execute(f"riscv-{unit}", [(f"{unit}_{step}{n}", a, b) for n, a, b in given])
        assert results == [law(*operands) for operands in given]
    calls = [("skinny_restore", join(sbox[n : n + 4], 8), 0) for n in range(0, 256, 4)]
    assert execute("riscv-skinny", calls)[0] == split(join(range(256), 8), 32, 64)


def test_frodos_instructions_make_aes():
    """A key of zeros needs its schedule too, so both use the instructions."""
    design = catalog.design("riscv-frodo-aes")
    codes, dut, block = describe_instructions(design), design.create(), bytes(range(16))

    async def bench(ctx):
        async def column(step, total, words):
            for row, word in enumerate(words):
                code = {f: codes[f"aes_{step}{row}"][f] for f in ("funct3", "funct7")}
                ctx.set(dut.i.payload, {"a": total, "b": word, **code})
                await ctx.tick()
                total = ctx.get(dut.o.payload)
            return total

        ctx.set(dut.i.valid, 1)
        ctx.set(dut.o.ready, 1)
        state, key = split(int.from_bytes(block, "little"), 32, 4), [0] * 4
        for constant in (1, 2, 4, 8, 16, 32, 64, 128, 27, 54):
            word = await column("last", constant, [rotated(key[3], 24)] * 4)
            key = [word := word ^ old for old in key]
            step = "last" if constant == 54 else "round"
            state = [await column(step, key[n], (state * 2)[n : n + 4]) for n in range(4)]
        expected = Cipher(algorithms.AES(bytes(16)), modes.ECB()).encryptor().update(block)
        assert join(state, 32).to_bytes(16, "little") == expected

    simulate(dut, bench)


def test_pcpi_answers_only_its_own_instructions_and_each_once():
    dut = catalog.core("riscv-sneik", bus="pcpi")
    second = 12 << 25 | 1 << 12 | 0x0B

    async def bench(ctx):
        ctx.set(dut.pcpi.valid, 1)
        ctx.set(dut.pcpi.rs2, 7)
        for foreign in (second ^ 1 << 25, second ^ 1 << 13, second ^ 0x20):
            ctx.set(dut.pcpi.insn, foreign)
            await ctx.tick().repeat(2)
            assert not ctx.get(dut.pcpi.wait | dut.pcpi.ready | dut.pcpi.wr | dut.pcpi.rd)
        ctx.set(dut.pcpi.insn, second)
        assert ctx.get(dut.pcpi.wait)
        await ctx.tick()
        assert (ctx.get(dut.pcpi.ready & dut.pcpi.wr), ctx.get(dut.pcpi.rd)) == (1, 7)
        await ctx.tick()
        assert not ctx.get(dut.pcpi.ready)

    simulate(dut, bench)


def test_cfu_answers_an_unknown_instruction_with_zero():
    dut = catalog.core("riscv-sneik", bus="cfu")

    async def bench(ctx):
        cfu = dut.cfu
        for pin in (cfu.cmd_valid, cfu.rsp_ready, cfu.cmd_payload_inputs_1):
            ctx.set(pin, 1)
        for function, result in ((12 << 3 | 1, 1), (13 << 3 | 1, 0)):
            ctx.set(cfu.cmd_payload_function_id, function)
            await ctx.tick()
            assert (ctx.get(cfu.rsp_valid), ctx.get(cfu.rsp_payload_outputs_0)) == (1, result)

    simulate(dut, bench)


def test_no_two_units_share_an_encoding():
    sets = {(isa.name, isa.funct7) for e in catalog.EXTENSIONS for isa in e.instruction_sets}
    codes = [funct7 for _, funct7 in sets]
    assert len(set(codes)) == len(codes)
    assert min(codes) >= 8


@pytest.mark.parametrize(("name", "bus"), [("riscv-kyber", "wishbone"), ("ml-kem-768", "cfu")])
def test_a_bus_must_suit_its_design(name, bus):
    with pytest.raises(InputError, match="bus"):
        catalog.core(name, bus=bus)
