import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pqhdl.hdl.arith.lanes import LANE_COUNTS, MULTIPLIERS, LaneGrid
from pqhdl.hdl.arith.multiply_add import MultiplyAdd
from support.streams import join, run_streams


def check(grid, steps, **stalls):
    dut, bits = MultiplyAdd(grid), grid.entry_bits
    layout, payloads, expected = dut.i.payload.shape(), [], []
    for entries, secrets, addends in steps:
        fields = {"entries": entries, "secrets": secrets, "addends": addends}
        payloads.append(layout.const({name: a.tolist() for name, a in fields.items()}).as_bits())
        expected.append(join((addends + (entries[:, None] * secrets).sum(axis=0)).ravel(), bits))
    sums, cycles = run_streams(dut, [(dut.i, payloads)], dut.o, len(steps), **stalls)
    assert sums == expected
    return cycles


def random_steps(grid, seed, count):
    generator, q, bound = (
        np.random.default_rng(seed),
        1 << grid.entry_bits,
        1 << grid.secret_bits - 1,
    )
    return [
        (
            generator.integers(q, size=(grid.rows, 4)),
            generator.integers(-bound, bound, size=(grid.rows, grid.banks, 4)),
            generator.integers(q, size=(grid.banks, 4)),
        )
        for _ in range(count)
    ]


GRIDS = st.builds(
    LaneGrid,
    lanes=st.sampled_from(LANE_COUNTS),
    entry_bits=st.sampled_from([15, 16]),
    secret_bits=st.sampled_from([4, 5]),
    multipliers=st.sampled_from(MULTIPLIERS),
)


@settings(max_examples=15)
@given(GRIDS, st.integers(min_value=0), st.sampled_from([0.2, 0.6]))
def test_multiplies_and_adds_under_stalls(grid, seed, stall):
    check(grid, random_steps(grid, seed, 10), stall=stall, seed=seed)


@pytest.mark.parametrize("lanes", LANE_COUNTS)
def test_every_lane_works_in_every_cycle(lanes):
    grid = LaneGrid(lanes=lanes, entry_bits=16, secret_bits=5)
    cycles = check(grid, random_steps(grid, 0, 6))
    assert (cycles[-1] - cycles[0]) * lanes == 5 * grid.rows * grid.banks * 4


@pytest.mark.parametrize("multipliers", MULTIPLIERS)
def test_every_secret_against_extreme_entries(multipliers):
    grid = LaneGrid(lanes=4, entry_bits=16, secret_bits=5, multipliers=multipliers)
    entries = np.array([[1, 0x7FFF, 0x8000, 0xFFFF]])
    check(grid, [(entries, np.full((1, 1, 4), s), entries) for s in range(-16, 16)])
