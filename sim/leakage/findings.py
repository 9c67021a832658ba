"""What a test of leakage finds."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

__all__: list[str] = []

Check = Literal["toggles", "nets", "shares", "masks"]


@dataclass(frozen=True)
class Leak:
    """The strongest of the ``points`` at which a unit fails a check.

    A fault of ``shares`` or ``masks`` has no cycle, and its points are registers or mask bits.
    """

    unit: str
    cycle: int | None
    t: float
    points: int
    check: Check = "toggles"

    @classmethod
    def certain(cls, check: Check, unit: str, points: int) -> "Leak":
        return cls(unit, None, math.inf, points, check)


@dataclass(frozen=True)
class NetFigures:
    """Of the test of each net's value and toggle, in each cycle."""

    count: int
    traces: int
    largest: float
    threshold: float


@dataclass(frozen=True, eq=False)
class LeakageReport:
    traces: int
    units: list[str]
    #: The first set's, by ``[cycle, unit]``. Cycle 0 takes the first word.
    t: np.ndarray
    threshold: float
    #: The points over the threshold in the first set.
    hits: int
    leaks: list[Leak]
    #: None at order 2, which one net cannot show.
    nets: NetFigures | None = None
