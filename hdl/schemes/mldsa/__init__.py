"""ML-DSA (FIPS 204)."""

from collections.abc import Iterator, Sequence
from typing import Any

from ...entry import Entry, Standing
from ...machine.machine import Blueprint, Machine
from ...options import Option
from ...stream.protocol import Operation, operation_names
from ..lattice.entry import options, presets
from ..lattice.units import LatticeUnits
from .floor import floor
from .parameters import PARAMETER_SETS, Parameters
from .program import MlDsa
from .units import table

_SETS = {p.name.lower(): p for p in PARAMETER_SETS}
_OPTIONS = (*options(8), Option("keccaks", (1, 2), "Keccak cores"))
_PRESETS = presets([(1, 2), (4, 8), (8, 16)], keccaks=(1, 1, 2))


def blueprint(
    operations: Sequence[Operation],
    *,
    lanes: int,
    butterflies: int,
    memories: str,
    keccaks: int,
    joined: bool = False,
) -> Blueprint:
    sets = list(dict.fromkeys(_SETS[op.set] for op in operations))
    units = LatticeUnits(sets, False, lanes, butterflies, memories, keccaks)

    def program(operation: Operation) -> MlDsa:
        p = _SETS[operation.set]
        # The sponge makes A faster than one lane can use it.
        return MlDsa(p, sets.index(p), units.expanders, keeps_a=lanes > 1)

    return Blueprint(program, table(sets, units, operation_names(operations), joined=joined))


def _build(operations: Sequence[Operation], **chosen: Any) -> Machine:
    return Machine(operations, *blueprint(operations, **chosen))


def _entry(name: str, p: Parameters) -> Entry:
    return Entry(
        name=name,
        summary=f"{p.name} of FIPS 204",
        standing=Standing.STANDARD,
        options=_OPTIONS,
        presets=_PRESETS,
        operations=p.operations,
        build=_build,
        floor=lambda chosen: floor(p, chosen["keccaks"]),
        cycles_vary=True,
        holds_keys=True,
        flagship=p.k == 6,
    )


def entries() -> Iterator[Entry]:
    yield from (sizes := [_entry(*each) for each in _SETS.items()])
    yield Entry.of_sets("ml-dsa", "all three sizes of FIPS 204", sizes, build=_build)
