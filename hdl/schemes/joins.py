"""The cores whose names have a ``+``: which schemes join, and what they share."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ..entry import Entry
from ..errors import InputError
from ..machine.joining import join
from ..machine.machine import Blueprint, Machine
from ..machine.table import Table
from ..options import PRESETS
from ..program.names import (
    COMPARE,
    DECODER,
    ENCODER,
    HASH_CHECK,
    NOISE,
    NTT,
    POINTWISE,
    REVERSAL,
    SELECT,
)
from ..stream.protocol import Operation, by_set
from ..stream.rom import logic_rom_bits
from . import hila5, mldsa, mlkem, newhope, sha3
from .lattice.entry import options, presets
from .lattice.units import LatticeUnits
from .newhope.units import primitives as chacha_and_keccak

_STANDARDS = {"kem": "ml-kem", "dsa": "ml-dsa", "sha": "sha"}
_RING_KEMS = {"newhope-1024-cpa": "cpa", "newhope-usenix": "usenix", "hila5": "hila5"}
_RING_SIZES, _MASKED_RING_SIZES = ((1, 2), (2, 4), (4, 8)), ((1, 1), (1, 2), (2, 4))
_KEM_BUTTERFLIES = "kem_butterflies"
WHOLE = ("ml-kem+ml-dsa+sha3", "+".join(_RING_KEMS))
WHAT_JOINS = (
    "any sets of ml-kem, ml-dsa and sha3 join, and so do newhope-1024-cpa, newhope-usenix and hila5"
)


def joined(name: str, sets: Sequence[Entry]) -> Entry:
    """The core with these ``sets``. Raises :class:`InputError` unless they join."""
    summary = f"{len(sets)} parameter sets behind one port"
    if all(_family(entry.name) for entry in sets):
        return _standards(name, summary, sets)
    if all(entry.name in _RING_KEMS for entry in sets):
        return _ring_kems(name, summary, sets)
    stranger = next((e.name for e in sets if not _family(e.name) and e.name not in _RING_KEMS), "")
    why = f"{stranger} joins no other scheme" if stranger else "the ring KEMs join only each other"
    raise InputError(f"{name} cannot be built, since {why}; {WHAT_JOINS}")


def _family(set_name: str) -> str | None:
    return next((part for part, start in _STANDARDS.items() if set_name.startswith(start)), None)


def _standards(name: str, summary: str, sets: Sequence[Entry]) -> Entry:
    first = {_family(entry.name): entry for entry in reversed(sets)}
    if len(first) == 1:
        return Entry.of_sets(name, summary, sets, build=sets[0].build)
    leader = first.get("dsa") or first["kem"]
    chosen = [option for option in leader.options if option.name not in ("datapath", "folds")]
    values = {p: {o.name: leader.presets[p][o.name] for o in chosen} for p in PRESETS}
    if "kem" in first and "dsa" in first:
        (butterflies,) = (option for option in chosen if option.name == "butterflies")
        chosen.append(replace(butterflies, name=_KEM_BUTTERFLIES, meaning="of ML-KEM's own NTT"))
        for preset in PRESETS:
            values[preset][_KEM_BUTTERFLIES] = first["kem"].presets[preset]["butterflies"]
    return Entry.of_sets(
        name, summary, sets, build=_build_standards, options=tuple(chosen), presets=values
    )


def _build_standards(
    operations: Sequence[Operation], *, butterflies: int, keccaks: int = 1, **common: Any
) -> Machine:
    kem_butterflies = common.pop(_KEM_BUTTERFLIES, butterflies)
    part_of = {name: str(_family(name)) for name in by_set(operations)}
    own = {part: [op for op in operations if part_of[op.set] == part] for part in _STANDARDS}
    parts = {"sha": sha3.blueprint()}
    if own["kem"]:
        parts["kem"] = mlkem.blueprint(
            own["kem"], butterflies=kem_butterflies, keccaks=1 if own["dsa"] else keccaks, **common
        )
    if own["dsa"]:
        parts["dsa"] = mldsa.blueprint(
            own["dsa"], butterflies=butterflies, keccaks=keccaks, joined=bool(own["kem"]), **common
        )
    # Their moduli differ, so they share only what works on bytes.
    rows = {name: row for _, table in parts.values() for name, row in table.rows.items()}
    memories = common["memories"]
    shared = Table(
        rows={name: rows[name] for name in rows.keys() & {HASH_CHECK, COMPARE, SELECT}},
        memories=memories,
        logic_rom_bits=logic_rom_bits(memories == "bram"),
    )
    return Machine(operations, *join(parts, part_of, shared))


def _ring_kems(name: str, summary: str, sets: Sequence[Entry]) -> Entry:
    def version(entries: Sequence[Entry], summary: str, sizes: Any) -> Entry:
        return Entry.of_sets(
            name,
            summary,
            entries,
            build=_build_ring_kems,
            options=options(4),
            presets=presets(sizes),
        )

    shares = [entry.version(masked=True) for entry in sets]
    masked = version(shares, f"{summary}; masked, with decaps only", _MASKED_RING_SIZES)
    return replace(version(sets, f"{summary}, only CPA-secure", _RING_SIZES), masked=masked)


def _build_ring_kems(
    operations: Sequence[Operation], *, lanes: int, butterflies: int, memories: str
) -> Machine:
    """They have one modulus and one length, so all their arithmetic is shared."""
    part_of = {name: _RING_KEMS[name] for name in by_set(operations)}
    known = {**newhope.SETS, **hila5.SETS}
    units = LatticeUnits(
        [known[name] for name in part_of], bool(operations[0].plain), lanes, butterflies, memories
    )
    parts: dict[str, Blueprint] = {
        part: (hila5 if name in hila5.SETS else newhope).blueprint(name, units)
        for name, part in part_of.items()
    }
    whole = units.table()
    rows = {name: whole.rows[name] for name in (DECODER, ENCODER, NOISE, NTT, POINTWISE, REVERSAL)}
    rows |= {POINTWISE: parts["hila5"].table.rows[POINTWISE]} if "hila5" in parts else {}
    shared = replace(
        whole,
        rows=rows,
        overlap=min(table.overlap for _, table in parts.values()),
        logic_rom_bits=logic_rom_bits(memories == "bram"),
    )
    primitives = chacha_and_keccak if "usenix" in parts else None
    return Machine(operations, *join(parts, part_of, shared, primitives))
