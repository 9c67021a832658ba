import numpy as np
import pytest
from amaranth import Module, Signal

from pqhdl.hdl.arith.small_fields import GF251, GF256
from pqhdl.sim.models.small_fields import small_field
from support.streams import simulate

on_both_fields = pytest.mark.parametrize("field", [GF256, GF251], ids=["gf256", "gf251"])


def pipelined(build, latency, a, b):
    """What ``build`` makes of each row of ``a`` and ``b``, a pair a cycle."""
    m, ports, rows = Module(), [Signal(8 * x.shape[1]) for x in (a, b)], []
    result = build(m, *ports)

    async def bench(ctx):
        for n in range(len(a) + latency):
            for port, operand in zip(ports, (a, b), strict=True):
                ctx.set(port, int.from_bytes(operand[n % len(a)], "little"))
            rows.append(list(ctx.get(result).to_bytes(b.shape[1], "little")))
            await ctx.tick()

    simulate(m, bench)
    return np.array(rows[latency:])


def test_the_model_has_the_products_of_fips_197():
    assert small_field(256).multiply(0x57, np.array([0x83, 0x13])).tolist() == [0xC1, 0xFE]


@on_both_fields
def test_every_product(field):
    scalars = np.arange(256, dtype=np.uint8).repeat(32)[:, None]
    vectors = np.tile(np.arange(256, dtype=np.uint8).reshape(32, 8), (256, 1))
    given = pipelined(lambda m, a, b: field.multiply(m, "p", a, b), field.latency, scalars, vectors)
    assert (given == small_field(field.order).multiply(scalars, vectors)).all()


@on_both_fields
def test_products_in_the_extension(field):
    edges = [0, 1, 125, 126, field.order - 1]
    choices = np.array([*edges * 20, *range(field.order)], np.uint8)
    a, b = np.random.default_rng(0).choice(choices, (2, 500, 4))
    given = pipelined(field.multiply_extension, field.extension_latency, a, b)
    assert (given == small_field(field.order).extension_multiply(a, b)).all()
