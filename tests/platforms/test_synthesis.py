import pytest

from pqhdl.hdl import catalog
from pqhdl.platforms import DoesNotFit, synthesize
from pqhdl.platforms.synthesis import count_area
from support.cores import case


def test_luts_used_as_memory_count():
    cells = {"LUT2": 1, "LUT6": 2, "INV": 1, "RAM32M": 1, "RAM64M": 2, "SRL16E": 3, "MUXF7": 9}
    cells |= {"FDRE": 5, "FDSE": 1, "RAMB18E1": 3, "RAMB36E1": 1, "DSP48E1": 2, "CARRY4": 9}
    assert count_area("xc7", cells) == {"lut": 19, "ff": 6, "dsp": 2, "bram": 2.5}


@pytest.mark.parametrize(("multipliers", "dsp"), [("dsp", 4), ("lut", 0)])
def test_multipliers_go_where_asked(multipliers, dsp):
    assert (
        synthesize(catalog.design("matrix-lanes", lanes=4, multipliers=multipliers))["dsp"] == dsp
    )


@pytest.mark.parametrize("target", ["ice40", case("ecp5", quick=False)])
def test_routing_gives_a_clock_rate_and_its_path(target):
    report = synthesize(catalog.design("trivium", width=8), target, seeds=[1, 2, 3])
    assert report["ff"] >= 288
    assert report["mhz"] == sorted(report["mhz_by_seed"].values())[1]
    assert 0.5 < report["critical_path"][-1]["ns"] * report["mhz"] / 1000 <= 1.01


@pytest.mark.exhaustive
def test_memories_go_in_luts():
    report = synthesize(catalog.design("frodokem-640-shake", preset="small", memories="lut"))
    assert report["bram"] == 0
    assert report["cells"]["RAM64M"] > 0


@pytest.mark.exhaustive
def test_says_what_does_not_fit():
    with pytest.raises(DoesNotFit, match=r"needs [\d,]+ logic cells and the part has 5,280"):
        synthesize(catalog.design("keccak"), "ice40", seeds=[1])
