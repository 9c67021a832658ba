import pytest

from pqhdl.hdl.arith.modulus import Modulus
from pqhdl.hdl.poly.reversal import BitReversal
from pqhdl.hdl.poly.ring import Beats
from support.polynomials import from_beats, to_beats
from support.streams import run_streams


@pytest.mark.parametrize("lanes", [1, 2, 4, 8])
@pytest.mark.parametrize("stall", [0, 0.5])
def test_each_coefficient_goes_to_its_reversed_index(lanes, stall):
    dut = BitReversal(Beats(64, Modulus(257), lanes), "any")
    beats = to_beats(range(256), 9, lanes)
    given, cycles = run_streams(dut, [(dut.i, beats)], dut.o, len(beats), stall=stall)
    order = [int(f"{n:06b}"[::-1], 2) for n in range(64)]
    assert from_beats(given, 9, lanes, 64) == [[64 * k + n for n in order] for k in range(4)]
    assert stall or cycles[-1] - cycles[0] == len(beats) - 1
