"""The fastest and the leanest designs, which `report --quick` leaves out for its time."""

import pytest

from pqhdl.figures.baseline import read_baseline, regressions
from pqhdl.figures.rows import Measure
from pqhdl.platforms.points import Point
from support.published import FIGURES

HEADLINES = [
    Point.named("frodokem-640-shake", preset="fast"),
    Point.named("frodokem-640-trivium", preset="fast"),
    Point.named("frodokem-640-trivium", lanes=16, ops=["encaps"]),
    Point.named("frodokem-640-trivium", lanes=16, ops=["decaps"]),
    Point.named("ml-kem-768", preset="fast"),
    Point.named("ml-kem-768", preset="compact"),
]


@pytest.mark.long
@pytest.mark.parametrize("point", HEADLINES, ids=str)
def test_a_headline_design_is_no_slower_and_no_larger_than_published(point):
    assert regressions([Measure(point)()], read_baseline(FIGURES)) == []
