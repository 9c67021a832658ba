"""HILA5, version 1.0, of round 1 of NIST's process."""

from collections.abc import Iterator
from dataclasses import replace

from ...entry import Entry, Standing
from ...machine.machine import Blueprint
from ..lattice.entry import kem_entry, options, presets, with_masked
from ..lattice.units import LatticeUnits
from .parameters import Parameters
from .program import Hila5
from .units import table

SETS = {"hila5": Parameters()}


def blueprint(name: str, units: LatticeUnits) -> Blueprint:
    return Blueprint(lambda _: Hila5(SETS[name]), table(replace(units, sets=[SETS[name]])))


def entries() -> Iterator[Entry]:
    p = SETS["hila5"]
    plain = kem_entry(
        p,
        program := Hila5(p),
        table,
        name="hila5",
        summary="HILA5 of round 1, only CPA-secure",
        standing=Standing.WITHDRAWN,
        options=options(4),
        presets=presets([(1, 1), (4, 8), (4, 16)]),
        flagship=True,
        cpa_only=True,
    )
    yield with_masked(plain, program, [(1, 1), (1, 2), (2, 4)])
