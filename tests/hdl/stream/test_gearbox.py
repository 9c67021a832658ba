import random
from math import lcm

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from pqhdl.hdl.stream.gearbox import Gearbox
from support.streams import join, run_streams, split


def regroup(width_in, width_out, bits, seed, stall):
    number = random.Random(seed).getrandbits(bits)
    dut = Gearbox(width_in, width_out)
    inputs = [(dut.i, split(number, width_in, bits // width_in))]
    words, cycles = run_streams(dut, inputs, dut.o, bits // width_out, stall=stall, seed=seed)
    assert join(words, width_out) == number
    return cycles


@given(st.integers(1, 70), st.integers(1, 70), st.integers(), st.sampled_from([0, 0.3, 0.7]))
@example(60, 64, 0, 0.5)
@example(64, 60, 0, 0.5)
@example(64, 64, 0, 0.5)
def test_keeps_every_bit_in_order(width_in, width_out, seed, stall):
    regroup(width_in, width_out, 2 * lcm(width_in, width_out), seed, stall)


@pytest.mark.parametrize("widths", [(60, 64), (64, 60), (64, 12), (12, 64), (64, 64), (128, 64)])
def test_narrow_side_never_waits(widths):
    bits = 4 * lcm(*widths)
    assert regroup(*widths, bits, seed=1, stall=0)[-1] == bits // min(widths)
