"""Masked units on plain numbers: shares are drawn on the way in, and joined on the way out."""

import random
from functools import reduce
from operator import xor

from pqhdl.hdl.masking.shared import Shared
from support.streams import join, simulate, split


def summed_too_soon(domains, a, b):
    """A broken AND: its result is right and its registers are masked, but a glitch leaks."""
    r = domains.draw(a.width)
    terms = (x & b.shares[i] ^ (x & b.shares[1 - i] ^ r) for i, x in enumerate(a.shares))
    return domains.registers(Shared.of(terms))


def share(value, sharing, count, generator):
    masks = [generator.randrange(sharing.share_size) for _ in range(count - 1)]
    if sharing.additive:
        return [(value - sum(masks)) % sharing.size, *masks]
    return [reduce(xor, masks, value), *masks]


def unshare(shares, modulus=None):
    if modulus is None:
        return reduce(xor, shares)
    assert max(shares) < modulus
    return sum(shares) % modulus


def shares_from(unit, cases):
    """The result's shares for each of ``cases``, a tuple of inputs, at one a cycle."""
    generator, results = random.Random(0), []
    width = len(unit.result[0][0])

    async def bench(ctx):
        for case in [*cases, *[cases[0]] * (unit.latency - 1)]:
            for value, (name, sharing) in zip(case, unit.inputs.items(), strict=True):
                shares = share(value, sharing, unit.shares, generator)
                lanes = [s for s in shares for _ in range(unit.lanes)]
                ctx.set(getattr(unit, name).as_value(), join(lanes, sharing.bits))
            ctx.set(unit.random, generator.getrandbits(unit.random_bits))
            await ctx.tick()
            values = split(ctx.get(unit.result.as_value()), width, unit.shares * unit.lanes)
            results.append(values[len(results) % unit.lanes :: unit.lanes])

    simulate(unit, bench)
    return results[unit.latency - 1 :]


def results_of(unit, cases, modulus=None):
    return [unshare(shares, modulus) for shares in shares_from(unit, cases)]
