"""Checks of a netlist's wiring, which hold with glitches and for any number of traces.

A mask bit *blinds* a register if flipping it flips what the register takes, whatever the data.
Shares may meet only through such registers, and a mask bit may serve only one gadget.
"""

import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from itertools import permutations
from typing import NamedTuple

import numpy as np

from .circuit import OUTSIDE, Circuit, Sink
from .findings import Leak
from .netlist import ONE, ZERO

__all__: list[str] = []

#: The logic is tried on so many random public states, each with 16 draws of data.
_STATES = 512
_ALL = (1 << 16 * _STATES) - 1
#: HPC3 has a bit both in a blinded operand and in the correction for it.
_REGISTERS_OF_A_GADGET = 2


class Activity(NamedTuple):
    """What a simulation has shown of the nets."""

    #: By net, whether it ever depends on a secret or a mask.
    varies: np.ndarray
    #: For each net that leaves its share, a bit for each cycle in which it does.
    busy: dict[int, int]


class _Trial:
    """The logic between the masks and the sinks that they reach, on random values."""

    def __init__(self, circuit: Circuit, varies: np.ndarray, masks: list[int]) -> None:
        self._gates, self._readers = circuit.gates, defaultdict(list)
        reached = set(masks)
        for gate, pins in circuit.gates.items():
            if read := reached.intersection(pins):
                reached.add(gate)
                for pin in read:
                    self._readers[pin].append(gate)
        generator, self._values = np.random.default_rng(0), {ZERO: 0, ONE: _ALL}
        for net in sorted(circuit.behind(reached) - {ZERO, ONE}):
            if net in self._gates:
                self._values[net] = self._gate(net, {})
            elif varies[net]:
                self._values[net] = int.from_bytes(generator.bytes(2 * _STATES))
            else:
                states = generator.integers(2, size=_STATES, dtype=np.uint16) * np.uint16(0xFFFF)
                self._values[net] = int.from_bytes(states.tobytes())

    def _gate(self, net: int, changed: dict[int, int]) -> int:
        a, b, c, d = (changed.get(pin, self._values[pin]) for pin in self._gates[net])
        return (a ^ b) & c ^ d

    def flip(self, mask: int) -> Iterator[tuple[int, bool]]:
        """Each net that ``mask`` can change, and whether it blinds that net."""
        changed, waiting = {mask: self._values[mask] ^ _ALL}, sorted(self._readers[mask])
        while waiting:
            if (gate := heapq.heappop(waiting)) not in changed:
                changed[gate] = self._gate(gate, changed)
                for reader in self._readers[gate]:
                    heapq.heappush(waiting, reader)
        for net, value in changed.items():
            if flips := value ^ self._values[net]:
                by_state = np.frombuffer(flips.to_bytes(2 * _STATES), np.uint16)
                yield net, bool(((by_state == 0) | (by_state == 0xFFFF)).all())


def _follow_masks(circuit: Circuit, varies: np.ndarray) -> tuple[set[Sink], Counter[str]]:
    """The blinded sinks, and by unit the count of mask bits that serve more than one gadget."""
    masks = [net for net in circuit.masks().tolist() if varies[net]]
    trial, sinks = _Trial(circuit, varies, masks), defaultdict(list)
    for sink in circuit.sinks:
        sinks[sink.net].append(sink)
    uses = [[(s, blinds) for net, blinds in trial.flip(m) for s in sinks[net]] for m in masks]
    # A bit that stays in one share of one unit is part of an additive share, and of no gadget.
    uses = [each for each in uses if len({(sink.domain, sink.unit) for sink, _ in each}) > 1]
    blinding = [[sink for sink, blinds in each if blinds] for each in uses]
    # Those with a bit that blinds nothing else in their share.
    sound = {sink for own in blinding for sink in _by_share(own, lambda count: count == 1)}
    reused = Counter[str]()
    for each, own in zip(uses, blinding, strict=True):
        reached = [sink for sink, _ in each]
        if (
            _by_share([sink for sink in own if sink not in sound], lambda count: count > 1)
            or _by_share(reached, lambda count: count > _REGISTERS_OF_A_GADGET)
            or len({sink.unit for sink in reached}) > 1
        ):
            reused[reached[-1].unit] += 1
    return {sink for own in blinding for sink in own}, reused


def _by_share(sinks: list[Sink], wanted: Callable[[int], bool]) -> list[Sink]:
    """Those whose share has a ``wanted`` count of them."""
    counts = Counter(sink.domain for sink in sinks)
    return [sink for sink in sinks if wanted(counts[sink.domain])]


class _Origin(NamedTuple):
    """What a net that no mask blinds may hold."""

    share: int
    #: The input that it is part of, if any.
    field: str
    #: As in ``Activity.busy``, for a net that leaves its share.
    cycles: int


def _origins(
    circuit: Circuit, activity: Activity, blinded: set[Sink]
) -> dict[int, frozenset[_Origin]]:
    """For each net, all that reach it within a cycle, by a glitch or otherwise."""
    safe, nothing = {sink.register for sink in blinded}, frozenset[_Origin]()
    cones, known = defaultdict(lambda: nothing), {}
    for net, share in enumerate(circuit.domains.tolist()):
        if share >= 0 and activity.varies[net] and net not in safe:
            origin = _Origin(share, circuit.fields.get(net, ""), activity.busy.get(net, 0))
            cones[net] = frozenset([origin])
    for gate, (a, b, c, d) in circuit.gates.items():
        cone = cones[a] | cones[b] | cones[c] | cones[d]
        cones[gate] = known.setdefault(cone, cone)
    return cones


def _joins_shares(sink: Sink, cone: frozenset[_Origin], is_blinded: bool) -> bool:
    if sink.domain == OUTSIDE:
        # A port carries one share after the other, which is safe with an idle cycle between.
        pairs = (pair for pair in permutations(cone, 2) if pair[0].share != pair[1].share)
        return any((a.cycles | a.cycles << 1) & b.cycles for a, b in pairs)
    # DOM multiplies across shares before its register, which is safe on separate inputs.
    fields = {origin.field for origin in cone}
    if is_blinded and "" not in fields and len(fields) == len(cone):
        return False
    return any(origin.share != sink.domain for origin in cone)


def wiring_faults(circuit: Circuit, activity: Activity) -> list[Leak]:
    blinded, reused = _follow_masks(circuit, activity.varies)
    cones = _origins(circuit, activity, blinded)
    met = Counter(s.unit for s in circuit.sinks if _joins_shares(s, cones[s.net], s in blinded))
    return [
        *(Leak.certain("shares", unit, count) for unit, count in met.items()),
        *(Leak.certain("masks", unit, count) for unit, count in reused.items()),
    ]
