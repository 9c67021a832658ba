"""NewHope's units: the shared ones, a decoder of key bits, and for 2016 the hints and ChaCha20."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ...machine.table import Need, Row, Table
from ...masking.bits import Word
from ...masking.builder import Masked
from ...masking.lattice import distance, sum_below
from ...masking.sharing import Sharing
from ...program.names import HASH
from ...symmetric.chacha import CHACHA20, ChaCha20
from ...symmetric.digests import HashFunction, Primitive, SpongePrimitive
from ...symmetric.sponge import SpongeFunction
from ..lattice.parameters import SEED_BYTES
from ..lattice.units import LatticeUnits
from .decoding import KeyDecoder, NearnessTest
from .parameters import Parameters, Version
from .program import KEY, RECONCILER
from .reconciliation import Reconciler

_DECIDE = "decide"


def primitives(functions: Sequence[HashFunction], longest: int | None = None) -> list[Primitive]:
    """The sponge's messages have at most ``longest`` bytes."""
    sponge = SpongePrimitive([f for f in functions if isinstance(f, SpongeFunction)], longest)
    return [sponge, ChaCha20()] if CHACHA20 in functions else [sponge]


def _reconciler(need: Need) -> Reconciler:
    return Reconciler(helps="dither" in need.members, hinted=not need.share)


def table(p: Parameters, units: LatticeUnits) -> Table:
    rule, usenix = p.nearness, p.version is Version.USENIX
    links = {"groups": RECONCILER if usenix else _DECIDE, "bits": _DECIDE}
    rows = {KEY: Row(lambda _: KeyDecoder(units.beats, rule.count, units.memories), links, holds=1)}
    shared = units.table()
    if usenix:
        rows |= {
            RECONCILER: Row(_reconciler, {"o": _DECIDE}),
            HASH: units.hasher(partial(primitives, longest=SEED_BYTES)),
        }
        shared = replace(shared, overlap=0)
    if not units.masked:
        return shared.having({**rows, _DECIDE: Row(lambda _: NearnessTest(rule))})

    def is_near(**numbers: Word) -> Word:
        distances = [distance(x, rule.modulus, rule.centre) for x in numbers.values()]
        return sum_below(distances, rule.bound)

    group = {f"x{n}": Sharing.modulo(rule.modulus) for n in range(rule.count)}
    return shared.having(rows, decide=lambda _: Masked(is_near, group))
