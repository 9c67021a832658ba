import pytest
from amaranth import ClockDomain, Module, ResetInserter, Signal

from pqhdl.hdl.masking.masks import MaskSource
from support.streams import simulate


def kreyvium(key, iv, size):
    """Bit by bit, in the order of its known answers, which start at a key's top bit."""
    key, iv = ([*map(int, f"{int.from_bytes(x, 'little'):0128b}")] for x in (key, iv))
    s, stream = [None, *key[:93], *iv, *[1] * 66, 0], 0
    for n in range(1152 + 8 * size):
        t1, t2, t3 = s[66] ^ s[93], s[162] ^ s[177], s[243] ^ s[288] ^ key[n % 128]
        stream |= (t1 ^ t2 ^ t3) << n
        t1 ^= s[91] & s[92] ^ s[171] ^ iv[n % 128]
        t2 ^= s[175] & s[176] ^ s[264]
        t3 ^= s[286] & s[287] ^ s[69]
        s = [None, t3, *s[1:93], t1, *s[94:177], t2, *s[178:288]]
    return (stream >> 1152).to_bytes(size, "little")


@pytest.mark.parametrize(
    ("key", "iv", "stream"),
    [
        ("00", "00", "26DCF1F4BC0F1922"),
        ("01", "00", "4FD421D4DA3D2C8A"),
        ("00", "01", "C9217BA0D762ACA1"),
        ("0053A6F94C9FF24598EB", "0D74DB42A91077DE45AC", "D1F0303482061111"),
    ],
)
def test_the_model_gives_the_known_answers(key, iv, stream):
    """They are those in the tests of Zama's TFHE-rs."""
    assert kreyvium(bytes.fromhex(key), bytes.fromhex(iv), 8) == bytes.fromhex(stream)


@pytest.mark.parametrize("seed", [bytes(range(1, 17)), bytes(16)])
def test_a_seed_gives_new_kreyvium_streams_until_the_next_reset(seed):
    m, wipe, source, runs = Module(), Signal(), MaskSource(192 + 64), []
    m.domains.sync = domain = ClockDomain()
    m.submodules.source = ResetInserter(wipe)(source)

    async def bench(ctx):
        for ending in (wipe, wipe, domain.rst, wipe):
            for start in (0, 8):
                ctx.set(source.seed.payload, int.from_bytes(seed[start : start + 8], "little"))
                ctx.set(source.seed.valid, 1)
                await ctx.tick().until(source.seed.ready)
                ctx.set(source.seed.valid, 0)
                await ctx.tick()
            runs.append(cycles := [])
            while len(cycles) < 4:
                await ctx.tick()
                if ctx.get(source.running):
                    cycles.append(ctx.get(source.random).to_bytes(32, "little"))
            ctx.set(ending, 1)
            await ctx.tick()
            ctx.set(ending, 0)

    simulate(m, bench)
    for count, cycles in zip((1, 2, 3, 1), runs, strict=True):
        ivs = (2 * (count + (index << 48)).to_bytes(8, "little") for index in (0, 1))
        first, second = (kreyvium(seed, iv, 4 * 24) for iv in ivs)
        assert cycles == [first[n : n + 24] + second[n : n + 8] for n in range(0, 4 * 24, 24)]
