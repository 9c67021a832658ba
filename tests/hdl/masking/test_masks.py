from pqhdl.hdl.masking.masks import MaskSource
from pqhdl.sim.models.trivium import keystreams
from support.streams import simulate


def test_every_bit_is_the_next_of_a_trivium_stream():
    dut, seed, cycles = MaskSource(192 + 64), bytes(range(1, 17)), []

    async def bench(ctx):
        for start in (0, 8):
            ctx.set(dut.seed.payload, int.from_bytes(seed[start : start + 8], "little"))
            ctx.set(dut.seed.valid, 1)
            await ctx.tick().until(dut.seed.ready)
        while len(cycles) < 4:
            await ctx.tick()
            if ctx.get(dut.running):
                cycles.append(ctx.get(dut.random).to_bytes(32, "little"))

    simulate(dut, bench)
    wide, narrow = keystreams(seed[:10], [seed[10:] + bytes([n, 0, 0, 0]) for n in (0, 1)], 1024)
    # The wider generator is warm first, and runs on until the other is.
    assert b"".join(cycle[:24] for cycle in cycles) in wide
    assert b"".join(cycle[24:] for cycle in cycles) == narrow[:32]
