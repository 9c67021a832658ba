"""HILA5's units: the shared ones, and the one that makes its key. XE5 is linear but for a vote."""

from dataclasses import replace

from amaranth import Cat, Value
from amaranth.lib import data

from ...machine.table import Need, Row, Table
from ...masking.arithmetic import add
from ...masking.bits import Word, constant
from ...masking.builder import Masked
from ...masking.lattice import compress, count
from ...masking.sharing import Sharing
from ...poly.binomial import BinomialSampler
from ...program.names import NOISE, POINTWISE
from ...stream.function import Stage
from ...stream.stages import register
from ...tables import at_least, count_ones
from ..lattice.units import LatticeUnits
from .correction import BALLOT
from .key import KeyUnit
from .parameters import CODE_LENGTHS, ETA, NOISE_FACTOR, PRODUCT_FACTOR, THRESHOLD, Q
from .program import KEY
from .selection import PAYLOAD_BIT, ROUNDED


def _rounded(beat: data.View) -> Value:
    bit = at_least(beat.x, Q // 4 + 1) & ~at_least(beat.x, 3 * Q // 4 + 1)
    return Cat(bit, beat.taken, beat.last)


def _voted(ballot: data.View) -> Value:
    return ballot.bit ^ at_least(count_ones(ballot.votes), THRESHOLD)


def _rounded_in_shares(x: Word, flags: Word) -> Word:
    """Each half has the public ``flags`` whole, and gets its own back."""
    return [*compress(x, Q, 1), *flags]


def corrected(bit: Word, votes: Word) -> Word:
    total = count(votes)
    return [bit[0] ^ add(total, constant(-THRESHOLD, len(total)))[-1]]


def table(units: LatticeUnits) -> Table:
    def key_unit(need: Need) -> KeyUnit:
        ways = need.values("given")
        return KeyUnit(units.beats, sends=0 in ways, receives=1 in ways, hinted=not need.share)

    links = {"unrounded": "round", "rounded": "round", "ballots": "vote", "voted": "vote"}
    rows = {KEY: Row(key_unit, links, holds=1), POINTWISE: units.pointwise(PRODUCT_FACTOR)}
    shared = units.table().rebuilt(
        noise=lambda _: BinomialSampler(units.beats, [ETA], factor=NOISE_FACTOR, by_weight=True)
    )
    shared = replace(shared, private=[NOISE])
    if not units.masked:
        rows["round"] = Row(lambda _: Stage(ROUNDED, PAYLOAD_BIT, _rounded, register))
        return shared.having({**rows, "vote": Row(lambda _: Stage(BALLOT, 1, _voted, register))})
    coefficient = {"x": Sharing.modulo(Q), "flags": Sharing.boolean(2)}
    ballot = {"bit": Sharing.boolean(1), "votes": Sharing.boolean(len(CODE_LENGTHS))}
    return shared.having(
        rows,
        round=lambda _: Masked(_rounded_in_shares, coefficient),
        vote=lambda _: Masked(corrected, ballot),
    )
