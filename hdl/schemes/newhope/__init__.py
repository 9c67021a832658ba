"""NewHope: the last version sent to NIST, of 2020, and the key exchange of USENIX Security 2016."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from ...entry import Entry, Standing
from ...machine.machine import Blueprint
from ..lattice.entry import kem_entry, options, presets, with_masked
from ..lattice.units import LatticeUnits
from .parameters import PARAMETER_SETS, Parameters, Version
from .program import Cca, Cpa, Usenix
from .units import table

_SUMMARIES = {
    Version.CCA: "NewHope{n}-CCA of 2020",
    Version.CPA: "NewHope{n}-CPA of 2020, only CPA-secure",
    Version.USENIX: "the NewHope key exchange of 2016, only CPA-secure",
}
_PROGRAMS = {Version.CCA: Cca, Version.CPA: Cpa, Version.USENIX: Usenix}
_SIZES = ((1, 1), (4, 8), (4, 16))
#: ChaCha20 would keep a faster NTT waiting.
_USENIX_SIZES = ((1, 1), (4, 4), (4, 8))
_MASKED_SIZES = ((1, 1), (1, 2), (2, 4))


def _name(p: Parameters) -> str:
    usenix = p.version is Version.USENIX
    return "newhope-usenix" if usenix else f"newhope-{p.ring.n}-{p.version.name.lower()}"


SETS = {_name(p): p for p in PARAMETER_SETS}


def blueprint(name: str, units: LatticeUnits) -> Blueprint:
    p = SETS[name]
    return Blueprint(lambda _: _PROGRAMS[p.version](p), table(p, replace(units, sets=[p])))


def _entry(p: Parameters) -> Entry:
    usenix = p.version is Version.USENIX
    plain = kem_entry(
        p,
        program := _PROGRAMS[p.version](p),
        partial(table, p),
        name=_name(p),
        summary=_SUMMARIES[p.version].format(n=p.ring.n),
        standing=Standing.WITHDRAWN,
        options=options(4),
        presets=presets(_USENIX_SIZES if usenix else _SIZES),
        flagship=p.ring.n == 1024 and p.version is not Version.CCA,
        cpa_only=p.version is not Version.CCA,
    )
    return with_masked(plain, program, _MASKED_SIZES)


def entries() -> Iterator[Entry]:
    return map(_entry, PARAMETER_SETS)
