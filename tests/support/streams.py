"""Driving a unit's streams in Amaranth's simulator."""

import random

from amaranth import Value
from amaranth.sim import Simulator


def join(values, width):
    """An integer with ``values`` side by side, the first lowest."""
    return sum((int(value) % (1 << width)) << (width * n) for n, value in enumerate(values))


def split(number, width, count):
    return [number >> (width * n) & ((1 << width) - 1) for n in range(count)]


def run_streams(dut, inputs, output, count, *, stall=0.0, seed=0, setup=None, limit=50_000):
    """Feed each ``(port, payloads)`` of ``inputs``, and take ``count`` payloads from ``output``.

    Each port stalls with probability ``stall``. Returns the payloads' bits and their cycles.
    """
    generator = random.Random(seed)
    payloads, cycles = [], []

    async def bench(ctx):
        if setup:
            await setup(ctx)
        queues = [list(reversed(items)) for _, items in inputs]
        for cycle in range(limit):
            if len(payloads) == count:
                return
            for (port, _), queue in zip(inputs, queues, strict=True):
                if not ctx.get(port.valid):
                    offer = bool(queue) and generator.random() >= stall
                    bits = Value.cast(port.payload)
                    ctx.set(bits, queue.pop() if offer else generator.getrandbits(len(bits)))
                    ctx.set(port.valid, offer)
            ctx.set(output.ready, generator.random() >= stall)
            if ctx.get(output.valid & output.ready):
                payloads.append(ctx.get(Value.cast(output.payload)))
                cycles.append(cycle)
            taken = [port for port, _ in inputs if ctx.get(port.ready)]
            await ctx.tick()
            for port in taken:
                ctx.set(port.valid, 0)
        raise AssertionError(f"only {len(payloads)} of {count} payloads in {limit} cycles")

    simulate(dut, bench)
    return payloads, cycles


def simulate(dut, bench):
    simulator = Simulator(dut)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
