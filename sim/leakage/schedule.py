"""A netlist laid out for the machine: its nets numbered in the order that they are worked out."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .netlist import ONE, Netlist, Place

__all__: list[str] = []


@dataclass(frozen=True)
class Schedule:
    units: list[str]
    #: The new number of each of the netlist's nets.
    numbers: np.ndarray
    first_gate: int
    gates: np.ndarray
    #: A row for each stretch of nets in one unit: the unit, the first net and the count.
    runs: np.ndarray

    @property
    def nets(self) -> int:
        return self.first_gate + len(self.gates)

    def unit_of(self, nets: np.ndarray) -> np.ndarray:
        """The index in ``units`` of each of ``nets``, by their new numbers."""
        return self.runs[np.searchsorted(self.runs[:, 1], nets, side="right") - 1, 0]


def _in_order(netlist: Netlist, units: list[int]) -> list[int]:
    """The gates, each after those that it reads, changing unit seldom."""
    driver = np.full(netlist.nets, -1)
    driver[netlist.gates[:, 4]] = np.arange(len(units))
    reads = driver[netlist.gates[:, :4]]
    waiting = (reads >= 0).sum(axis=1).tolist()
    by_driver = np.argsort(reads, axis=None, kind="stable")
    starts = np.searchsorted(reads.ravel()[by_driver], np.arange(len(units) + 1)).tolist()
    readers = (by_driver // 4).tolist()

    ready: list[list[int]] = [[] for _ in range(max(units) + 1)]
    for gate in reversed(range(len(units))):
        if not waiting[gate]:
            ready[units[gate]].append(gate)
    order = []
    while stack := max(ready, key=len):
        while stack:
            order.append(gate := stack.pop())
            for reader in readers[starts[gate] : starts[gate + 1]]:
                waiting[reader] -= 1
                if not waiting[reader]:
                    ready[units[reader]].append(reader)
    if len(order) < len(units):
        raise ValueError("the netlist has a combinational loop")
    return order


def make_schedule(netlist: Netlist, unit_of: Callable[[Place], str]) -> Schedule:
    names = list(map(unit_of, netlist.places))
    units = list(dict.fromkeys(names))
    unit = np.array([units.index(name) for name in names])

    state = [(nets, np.zeros_like(nets)) for nets in netlist.inputs.values()]
    state.append((netlist.flip_flops[:, 1], unit[netlist.flip_flops[:, 2]]))
    for ram in netlist.rams:
        state.append((nets := ram.ports["read_data"], np.full_like(nets, unit[ram.place])))
    state_nets, state_units = map(np.concatenate, zip(*state, strict=True))
    gates = netlist.gates[_in_order(netlist, unit[netlist.gates[:, 5]].tolist())]

    # A net that nothing drives gets the number of the constant zero.
    numbers, nets = np.zeros(netlist.nets, np.uint32), np.concatenate([state_nets, gates[:, 4]])
    numbers[ONE], numbers[nets] = ONE, np.arange(2, 2 + len(nets))
    owners = np.concatenate([state_units, unit[gates[:, 5]]])
    starts = np.union1d([0, len(state_nets)], np.flatnonzero(np.diff(owners)) + 1)
    runs = np.stack([owners[starts], starts + 2, np.diff(starts, append=len(nets))], axis=1)
    return Schedule(units, numbers, 2 + len(state_nets), numbers[gates[:, :4]], runs)
