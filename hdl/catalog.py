"""Every core and building block, by name."""

import difflib
import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from amaranth.lib import wiring

from . import blocks
from .blocks import extensions
from .bus import DEFAULT_BUS, on_bus
from .design import Design, configure
from .entry import Entry
from .errors import InputError
from .options import DEFAULT_PRESET, Setting
from .schemes import frodo, hila5, joins, kyber, mldsa, mlkem, newhope, saber, sdith, sha3
from .sets import SET_NUMBERS

__all__ = ["core", "design", "names"]


class Family(NamedTuple):
    #: What it is for, and how its cores' names go on.
    summary: str
    cores: tuple[Entry, ...]


#: The standards come first.
FAMILIES = {
    name: Family(summary, tuple(module.entries()))
    for name, module, summary in (
        ("ml-kem", mlkem, "key exchange, FIPS 203: -512, -768, -1024, or all three"),
        ("ml-dsa", mldsa, "signatures, FIPS 204: -44, -65, -87, or all three"),
        ("sha3", sha3, "SHA-3 and SHAKE, FIPS 202"),
        ("frodokem", frodo, "key exchange: -976, -1344 or the candidate -640, then -shake or -aes"),
        ("kyber", kyber, "key exchange, before ML-KEM: -512, -768, -1024, and variants"),
        ("saber", saber, "key exchange: also lightsaber and firesaber"),
        ("newhope", newhope, "key exchange: -512 or -1024, then -cca or -cpa; or -usenix"),
        ("hila5", hila5, "key exchange, only CPA-secure"),
        ("sdith", sdith, "signatures: -l1, -l3 or -l5, then -gf256 or -gf251"),
    )
}
CORES = tuple(entry for family in FAMILIES.values() for entry in family.cores)
BLOCKS = tuple(blocks.entries())
EXTENSIONS = tuple(extensions.entries())
_ALL = (*CORES, *(part for core in CORES for part in core.parts), *BLOCKS, *EXTENSIONS)


def _squash(name: str) -> str:
    """Spellings differ in case, in punctuation, and in words that add nothing."""
    letters = re.sub(r"[-_ ]", "", name.lower())
    return re.sub(r"^(e?frodo)(?:kem)?(\d+(?:shake|aes|trivium))(?:128)?$", r"\1\2", letters)


_BY_NAME = {_squash(name): entry for entry in _ALL for name in (entry.name, *entry.aliases)}


def lookup(name: str) -> Entry | None:
    return _BY_NAME.get(_squash(name))


def names() -> list[str]:
    """The names of the cores, without the building blocks."""
    return [entry.name for entry in CORES]


def joined_cores() -> list[Entry]:
    """The joins that stand for all the others."""
    return [find(name) for name in joins.WHOLE]


def design(
    name: str,
    *,
    preset: str = DEFAULT_PRESET,
    ops: Iterable[str] | None = None,
    masked: bool = False,
    **options: Setting,
) -> Design:
    """Settle the options of a core or block: ``options`` override those of ``preset``.

    ``ops`` names the operations to keep. Raises :class:`InputError` for anything unknown.
    """
    return configure(find(name).version(masked), preset, ops, options)


def core(
    name: str,
    *,
    preset: str = DEFAULT_PRESET,
    ops: Iterable[str] | None = None,
    masked: bool = False,
    bus: str = DEFAULT_BUS,
    **options: Setting,
) -> wiring.Component:
    """The hardware of :func:`design` on ``bus``, for one's own Amaranth design.

    Emit a masked one with ``platforms.to_verilog``: Amaranth's own back ends refuse it.
    """
    return on_bus(design(name, preset=preset, ops=ops, masked=masked, **options), bus)


def find(name: str) -> Entry:
    if entry := lookup(name):
        return entry
    if "+" not in name:
        # The nearest few need only the start of a name, however long it is.
        nearest = difflib.get_close_matches(_squash(name[:64]), _BY_NAME, len(_BY_NAME), cutoff=0)
        three = list(dict.fromkeys(_BY_NAME[each].name for each in nearest))[:3]
        raise InputError(
            f"there is no core or block {name!r}; the nearest are {', '.join(three)}, "
            "and `pqhdl list` has all"
        )
    if not all(parts := [part.strip() for part in name.split("+")]):
        raise InputError(f"{name!r} lacks a name beside a +; {joins.WHAT_JOINS}")
    return _joined(frozenset(each for part in parts for each in find(part).sets))


@cache
def _joined(sets: frozenset[Entry]) -> Entry:
    """Its name has the sets in the order of their numbers, and a whole family by its own name."""
    families = [entry for entry in CORES if entry.parts and sets.issuperset(entry.parts)]
    ordered = sorted(sets, key=lambda entry: (SET_NUMBERS.get(entry.name, 0), entry.name))
    parts = (next((whole for whole in families if each in whole.parts), each) for each in ordered)
    name = "+".join(dict.fromkeys(part.name for part in parts))
    return lookup(name) or joins.joined(name, ordered)
