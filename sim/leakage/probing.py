"""An exact check of first-order probing security, with glitches and transitions.

A probe on a wire sees every register and input that drives it, in two cycles running. For each
probe, every value of the shares and random bits behind it is tried, and what it sees must be
distributed alike for every value of the secrets.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, reduce

import numpy as np

from ...hdl import InputError
from ...hdl.bus.pins import Pins
from ...hdl.masking import Masked, Sharing
from ...hdl.masking.shared import DOMAIN_PREFIX
from ...platforms.names import plain_name
from ...platforms.verilog import convert
from .netlist import ONE, ZERO, Netlist, load_netlist

__all__ = ["check_probing"]

_MOST_CASES = 1 << 26
#: A net, and how many cycles ago.
_Sample = tuple[int, int]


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


def _sources(unit: Masked, netlist: Netlist) -> Iterable[_Source]:
    for n, net in enumerate(netlist.inputs.get("random", ())):
        yield _Source(f"random[{n}]", np.array([[net]]))
    for name, sharing in unit.inputs.items():
        ports = netlist.inputs[plain_name(name)].reshape(unit.shares, unit.lanes, sharing.bits)
        for nets in ports.swapaxes(0, 1):
            if sharing.additive or sharing.size != sharing.share_size:
                yield _Source(name, nets, sharing)
            else:
                yield from (_Source(name, nets[:, [n]], Sharing(2)) for n in range(sharing.bits))


class _Circuit:
    """A pipeline out of reset, unrolled in time."""

    def __init__(self, unit: Masked, netlist: Netlist) -> None:
        self._gates = {row[4]: row[:4] for row in netlist.gates.tolist()}
        self._registers = {output: given for given, output, _ in netlist.flip_flops.tolist()}
        self._sources = {int(net): s for s in _sources(unit, netlist) for net in s.nets.flat}
        self._constants = {ZERO: False, ONE: True, int(netlist.inputs["aresetn"][0]): True}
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
        cone = self.cone(self._registers[net])
        return frozenset((origin, age + 1) for n in cone for origin, age in self._origins(n))

    def reach(self, cone: Iterable[int]) -> int:
        return len(frozenset().union(*map(self._origins, cone)))

    def revealed(self, cone: Iterable[int]) -> set[str]:
        """The inputs about which a probe that sees ``cone`` may learn something."""
        # Samples that have no draw in common are independent, so each group is checked alone.
        groups: list[tuple[list[_Sample], dict[tuple[_Source, int], set[int]]]] = []
        for net, age in ((net, age) for net in cone for age in (0, 1)):
            samples, draws = [(net, age)], {}
            for origin, older in self._origins(net):
                draws.setdefault((self._sources[origin], age + older), set()).add(origin)
            for group in [group for group in groups if group[1].keys() & draws.keys()]:
                groups.remove(group)
                samples += group[0]
                for draw, nets in group[1].items():
                    draws.setdefault(draw, set()).update(nets)
            groups.append((samples, draws))
        return {name for group in groups for name in self._tell(*group)}

    def _tell(self, samples: list[_Sample], draws: dict[tuple[_Source, int], set[int]]) -> set[str]:
        cases = {draw: draw[0].cases(seen) for draw, seen in draws.items()}
        secrets = {source.name for (source, _), (table, _) in cases.items() if table.shape[1] > 1}
        if not secrets:
            return set()
        rows, columns = (math.prod(table.shape[n] for table, _ in cases.values()) for n in (1, 2))
        if rows * columns > _MOST_CASES:
            raise InputError(
                f"an exact check would take 2^{math.log2(rows * columns):.0f} cases for one probe; "
                "choose a smaller width or modulus"
            )

        values: dict[_Sample, np.ndarray] = {}
        secret, masks = np.arange(rows)[:, None], np.arange(columns)
        for (source, age), (table, shares) in cases.items():
            secret, own_secret = np.divmod(secret, table.shape[1])
            masks, own_masks = np.divmod(masks, table.shape[2])
            for numbers, share in zip(table, shares, strict=True):
                for n, net in enumerate(source.nets[share].tolist()):
                    bits = (numbers >> n & 1).astype(bool)
                    values[net, age] = bits[own_secret if len(bits) > 1 else 0, own_masks]

        seen = np.zeros((rows, columns), np.uint64)
        for n, sample in enumerate(samples):
            if n >= 32 and n % 32 == 0:  # renumber, to make room for more bits
                seen = np.unique(seen, return_inverse=True)[1].reshape(seen.shape).astype(np.uint64)
            seen = seen + seen + self._value(*sample, values)
        seen.sort()
        return set() if (seen == seen[0]).all() else secrets

    def _value(self, net: int, age: int, values: dict[_Sample, np.ndarray]) -> np.ndarray:
        if (net, age) not in values:
            if net in self._gates:
                a, b, c, d = (self._value(pin, age, values) for pin in self._gates[net])
                values[net, age] = (a ^ b) & c ^ d
            elif net in self._registers:
                values[net, age] = self._value(self._registers[net], age + 1, values)
            else:
                values[net, age] = np.array(self._constants[net])
        return values[net, age]


def find_faults(unit: Masked, netlist: Netlist) -> list[str]:
    """What is wrong with ``netlist``, which has the pins of ``unit``."""
    places = [".".join(place[1:]) or "the top module" for place in netlist.places]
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
        if not any(cone < other for other in probes) and (names := circuit.revealed(cone)):
            faults.append(f"a probe on {where} learns about {', '.join(sorted(names))}")
    return sorted(set(faults))


def check_probing(unit: Masked, target: str = "xc7") -> list[str]:
    """Synthesize ``unit``, and describe each fault in what is left. Empty if there is none.

    Each input must come from registers, shared anew in every cycle. Small widths only: the work
    doubles with each bit that one probe depends on.
    """
    return find_faults(unit, load_netlist(convert(Pins(unit), "probed"), target))
