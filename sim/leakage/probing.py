"""An exact check of first-order probing security, with glitches and transitions.

A probe on a wire sees every register and input that drives it, in two cycles running. For each
probe, every value of the shares and random bits behind it is tried, and what it sees must be
distributed alike for every value of the secrets.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, reduce
from typing import Any, TypeVar

import numpy as np
from amaranth import Cat, EnableInserter, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ...hdl import InputError
from ...hdl.bus.pins import Pins
from ...hdl.masking import Masked, Sharing
from ...hdl.masking.shared import DOMAIN_PREFIX
from ...platforms.verilog import Verilog, convert
from .netlist import ONE, ZERO, Netlist, load_netlist

__all__ = ["check_probing"]

_MOST_CASES = 1 << 26
#: A net, and how many cycles ago.
_Sample = tuple[int, int]
_Draw = tuple["_Source", int]
_Item = TypeVar("_Item")
#: Distributions are compared by fingerprints modulo this, so one in 2^30 that differ seems alike.
_PRIME = (1 << 31) - 1
_TABLE_BITS = 32


@dataclass(frozen=True, eq=False)
class _Source:
    """One independent draw: a secret in shares, or with no ``sharing``, a random bit."""

    name: str
    #: Indexed ``[share][bit]``.
    nets: np.ndarray
    sharing: Sharing | None = None

    def cases(self, seen: set[int]) -> tuple[np.ndarray, list[int]]:
        """The values, by ``[share, secret, masks]``, of the shares that hold the nets ``seen``."""
        shares = [n for n, nets in enumerate(self.nets) if seen.intersection(nets)]
        sharing = self.sharing or Sharing(2)
        whole = self.sharing and len(shares) == len(self.nets)
        masks = np.indices((sharing.share_size,) * (len(shares) - bool(whole)))
        masks = masks.reshape(len(masks), 1, -1)
        if not whole:  # fewer than all the shares are just uniform
            return masks, shares
        secret = np.arange(sharing.size)[:, None]
        if sharing.additive:
            last = (secret - masks.sum(axis=0)) % sharing.size
        else:
            last = reduce(np.bitwise_xor, masks, secret)
        return np.stack(np.broadcast_arrays(*masks, last)), shares


class _Stalling(wiring.Component):
    """``unit`` as a block or a core has it, with an ``enable`` on every register."""

    enable: Signal
    inputs: Signal
    random: Signal
    result: Signal

    def __init__(self, unit: Masked) -> None:
        self._unit, self._ports = unit, Cat(unit.input_ports.values())
        taken = {"enable": In(1), "inputs": In(len(self._ports)), "random": In(unit.random_bits)}
        super().__init__({**taken, "result": Out(len(unit.result.as_value()))})

    def elaborate(self, platform: object) -> Module:
        m, unit = Module(), self._unit
        m.submodules.unit = EnableInserter(self.enable)(unit)
        m.d.comb += [self._ports.eq(self.inputs), unit.random.eq(self.random)]
        m.d.comb += self.result.eq(unit.result)
        return m


def probed(unit: Masked) -> Verilog:
    return convert(Pins(_Stalling(unit)), "probed")


def _sources(unit: Masked, netlist: Netlist) -> Iterable[_Source]:
    for n, net in enumerate(netlist.inputs.get("random", ())):
        yield _Source(f"random[{n}]", np.array([[net]]))
    rest = netlist.inputs["inputs"]
    for name, sharing in unit.inputs.items():
        port, rest = np.split(rest, [unit.shares * unit.lanes * sharing.bits])
        for nets in port.reshape(unit.shares, unit.lanes, sharing.bits).swapaxes(0, 1):
            if sharing.additive or sharing.size != sharing.share_size:
                yield _Source(name, nets, sharing)
            else:
                yield from (_Source(name, nets[:, [n]], Sharing(2)) for n in range(sharing.bits))


def _linked(items: Iterable[_Item], keys: Callable[[_Item], set[Any]]) -> list[list[_Item]]:
    """``items`` in the smallest groups that have no key in common."""
    groups: list[tuple[list[_Item], set[Any]]] = []
    for item in items:
        members, own = [item], keys(item)
        for group in [group for group in groups if group[1] & own]:
            groups.remove(group)
            members, own = members + group[0], own | group[1]
        groups.append((members, own))
    return [members for members, _ in groups]


class _Circuit:
    """A pipeline out of reset, unrolled in time.

    It never stalls: a stall only repeats what a probe has seen, beside masks that nothing uses.
    """

    def __init__(self, unit: Masked, netlist: Netlist) -> None:
        self._gates = {row[4]: row[:4] for row in netlist.gates.tolist()}
        self._registers = {output: given for given, output, _ in netlist.flip_flops.tolist()}
        self._sources = {int(net): s for s in _sources(unit, netlist) for net in s.nets.flat}
        high = (ONE, *(int(netlist.inputs[pin][0]) for pin in ("aresetn", "enable")))
        self._constants = {ZERO: False} | dict.fromkeys(high, True)
        self.cone, self._origins = cache(self._cone), cache(self._find_origins)

    def _cone(self, net: int) -> frozenset[int]:
        """The registers and inputs whose glitches reach ``net``."""
        if net in self._gates:
            return frozenset().union(*map(self.cone, self._gates[net]))
        return frozenset([net] if net in self._registers or net in self._sources else [])

    def _find_origins(self, net: int) -> frozenset[_Sample]:
        """The inputs on which the register or input ``net`` depends."""
        if net in self._sources:
            return frozenset([(net, 0)])
        cone = self.cone(self._registers[net]) - {net}
        return frozenset((origin, age + 1) for n in cone for origin, age in self._origins(n))

    def reach(self, cone: Iterable[int]) -> int:
        return len(frozenset().union(*map(self._origins, cone)))

    def _inputs(self, samples: Iterable[_Sample]) -> set[_Sample]:
        return {(net, age + older) for n, age in samples for net, older in self._origins(n)}

    def revealed(self, cone: Iterable[int], *, held: bool) -> set[str]:
        """The inputs about which a probe that sees ``cone`` may learn something.

        Those that are ``held`` keep their shares from cycle to cycle. Others are drawn anew.
        """

        def draw(net: int, age: int) -> _Draw:
            source = self._sources[net]
            return source, 0 if held and source.sharing else age

        def draws(samples: Iterable[_Sample], *, shared: bool) -> set[_Draw]:
            found = (draw(*sample) for sample in self._inputs(samples))
            return {one for one in found if bool(one[0].sharing) == shared}

        # For given shares, groups with no mask in common are independent. Sets of them with no
        # input in common are independent outright, so each is checked alone.
        samples = ((net, age) for net in cone for age in (0, 1))
        groups = _linked(samples, lambda sample: draws([sample], shared=False))
        sets = _linked(groups, lambda group: draws(group, shared=True))
        return {name for groups in sets for name in self._tell(groups, draw)}

    def _tell(self, groups: list[list[_Sample]], draw: Callable[[int, int], _Draw]) -> set[str]:
        seen: dict[_Draw, set[int]] = {}
        for net, age in self._inputs(sample for group in groups for sample in group):
            seen.setdefault(draw(net, age), set()).add(net)
        cases = {one: one[0].cases(nets) for one, nets in seen.items() if one[0].sharing}
        secrets = {source.name for (source, _), (table, _) in cases.items() if table.shape[1] > 1}
        if not secrets:
            return set()
        masks = [
            sorted(s for s in self._inputs(group) if draw(*s) not in cases) for group in groups
        ]
        rows, columns = (math.prod(table.shape[n] for table, _ in cases.values()) for n in (1, 2))
        if (most := rows * columns << max(map(len, masks))) > _MOST_CASES:
            raise InputError(
                f"an exact check would take 2^{math.log2(most):.0f} cases for one probe; "
                "choose a smaller width or modulus"
            )

        shares: dict[tuple[int, _Draw], np.ndarray] = {}
        secret, sharing = np.arange(rows)[:, None, None], np.arange(columns)[:, None]
        for one, (table, numbers) in cases.items():
            secret, own_secret = np.divmod(secret, table.shape[1])
            sharing, own_sharing = np.divmod(sharing, table.shape[2])
            for values, share in zip(table, numbers, strict=True):
                for n, net in enumerate(one[0].nets[share].tolist()):
                    bits = (values >> n & 1).astype(bool)
                    shares[net, one] = bits[own_secret if len(bits) > 1 else 0, own_sharing]

        # The groups' distributions multiply, and so do their fingerprints.
        joint, generator = np.ones((rows, columns), np.int64), np.random.default_rng(0)
        for group, own in zip(groups, masks, strict=True):
            known = {s: shares[s[0], draw(*s)] for s in self._inputs(group).difference(own)}
            known |= {s: np.arange(1 << len(own)) >> n & 1 == 1 for n, s in enumerate(own)}
            bits = [self._value(*sample, known) for sample in group]
            joint = joint * _fingerprints(bits, generator) % _PRIME
        by_secret = joint.sum(axis=1) % _PRIME
        return set() if (by_secret == by_secret[0]).all() else secrets

    def _value(self, net: int, age: int, known: dict[_Sample, np.ndarray]) -> np.ndarray:
        """Of a register or an input."""
        if (net, age) not in known:
            # What it held before counts only in a stall.
            wires = {wire: np.array(v) for wire, v in (self._constants | {net: False}).items()}
            known[net, age] = self._wire(self._registers[net], age + 1, known, wires)
        return known[net, age]

    def _wire(
        self, net: int, age: int, known: dict[_Sample, np.ndarray], wires: dict[int, np.ndarray]
    ) -> np.ndarray:
        if net not in wires and net in self._gates:
            a, b, c, d = (self._wire(pin, age, known, wires) for pin in self._gates[net])
            wires[net] = (a ^ b) & c ^ d
        return wires[net] if net in wires else self._value(net, age, known)


def _fingerprints(bits: list[np.ndarray], generator: np.random.Generator) -> np.ndarray:
    """Of the joint distribution of ``bits`` along the last axis: a random weight for each value."""
    word = np.zeros((1, 1, 1), np.int64)
    for n, bit in enumerate(bits):
        if n and n % _TABLE_BITS == 0:  # renumber, to make room for more bits
            word = np.unique(word, return_inverse=True)[1].reshape(word.shape)
        word = word + word + bit
    values, numbers = np.unique(word, return_inverse=True)
    weights = generator.integers(_PRIME, size=len(values))
    return weights[numbers.reshape(word.shape)].sum(axis=-1) % _PRIME


def find_faults(unit: Masked, netlist: Netlist) -> list[str]:
    """What is wrong with ``netlist``, which has the pins of ``probed(unit)``."""
    places = [".".join(place[2:]) or "the top module" for place in netlist.places]
    faults = []
    if any(DOMAIN_PREFIX not in places[place] for place in netlist.flip_flops[:, -1]):
        faults.append("the shares' modules were flattened, so later tools may mix their logic")

    circuit = _Circuit(unit, netlist)
    # A probe further down a path sees more, so only the ends of paths need one.
    probes = {circuit.cone(net): "a result" for net in netlist.outputs["result"].tolist()}
    for net, _, place in netlist.flip_flops.tolist():
        probes[circuit.cone(net)] = f"a register's input in {places[place]}"
    # The widest go first, so that a unit that is too wide is refused at once.
    for cone, where in sorted(probes.items(), key=lambda probe: -circuit.reach(probe[0])):
        for held in () if any(cone < other for other in probes) else (False, True):
            if names := ", ".join(sorted(circuit.revealed(cone, held=held))):
                faults.append(f"a probe on {where} learns about {names}" + ", if held" * held)
                break
    return sorted(set(faults))


def check_probing(unit: Masked, target: str = "xc7") -> list[str]:
    """Synthesize ``unit``, and describe each fault in what is left. Empty if there is none.

    Each input must come from registers, which may hold it or change in every cycle. Small widths
    only: the work doubles with each bit that one probe depends on.
    """
    return find_faults(unit, load_netlist(probed(unit), target))
