"""A scheduled netlist's state and its sinks, each with the share that it belongs to."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ...hdl.masking.masks import MASKS
from ...hdl.masking.shared import DOMAIN_PREFIX
from .netlist import Netlist, Place
from .schedule import Schedule
from .subjects import Subject

__all__: list[str] = []

#: The domains that are not a share's number.
OUTSIDE, SOURCE_OF_MASKS = -1, -2


def domain_of(place: Place) -> int:
    if MASKS in place:
        return SOURCE_OF_MASKS
    shares = [int(found[1]) for n in place if (found := re.fullmatch(rf"{DOMAIN_PREFIX}(\d+)", n))]
    return shares[-1] if shares else OUTSIDE


@dataclass(frozen=True)
class Sink:
    """A net that is stored or given out."""

    net: int
    domain: int
    unit: str
    #: The flip-flop's output.
    register: int | None = None


class Circuit:
    """Nets are numbered as in the ``schedule``, so each gate follows all that it reads."""

    def __init__(self, subject: Subject, netlist: Netlist, schedule: Schedule) -> None:
        numbers = schedule.numbers
        self.gates = dict(enumerate(schedule.gates.tolist(), schedule.first_gate))
        places = [(domain_of(place), subject.unit_of(place)) for place in netlist.places]
        #: By net, of the inputs, flip-flops and RAMs' outputs.
        self.domains = np.full(schedule.first_gate, OUTSIDE)
        #: The name of the input that has a net, if it has shares side by side.
        self.fields: dict[int, str] = {}
        self.sinks: list[Sink] = []
        for given, held, place in netlist.flip_flops.tolist():
            domain, unit = places[place]
            self.domains[numbers[held]] = domain
            self.sinks.append(Sink(int(numbers[given]), domain, unit, int(numbers[held])))
        for ram in netlist.rams:
            self.domains[numbers[ram.ports["read_data"]]] = places[ram.place][0]
            written = numbers[ram.ports["write_data"]].tolist()
            self.sinks += (Sink(net, *places[ram.place]) for net in written)
        for nets in netlist.outputs.values():
            self.sinks += (Sink(net, *places[0]) for net in numbers[nets].tolist())
        for name, shares in subject.shared_ports().items():
            nets = numbers[netlist.inputs[name]]
            self.domains[nets.reshape(shares, -1)] = np.arange(shares)[:, None]
            self.fields |= dict.fromkeys(nets.tolist(), name)
        if subject.random_bits:
            self.domains[numbers[netlist.inputs["random"]]] = SOURCE_OF_MASKS
        self.sinks = [sink for sink in self.sinks if sink.domain != SOURCE_OF_MASKS]

    def behind(self, nets: set[int]) -> set[int]:
        """``nets``, and all that drive them within a cycle."""
        found, waiting = set(nets), list(nets)
        while waiting:
            new = set(self.gates.get(waiting.pop(), ())) - found
            found |= new
            waiting += new
        return found

    def masks(self) -> np.ndarray:
        """The nets of their source that anything else reads."""
        return self._read_by(self.sinks, self.domains == SOURCE_OF_MASKS)

    def exits(self) -> np.ndarray:
        """The nets of the shares that logic outside them reads."""
        return self._read_by((s for s in self.sinks if s.domain == OUTSIDE), self.domains >= 0)

    def _read_by(self, sinks: Iterable[Sink], among: np.ndarray) -> np.ndarray:
        return np.intersect1d(np.flatnonzero(among), list(self.behind({s.net for s in sinks})))
