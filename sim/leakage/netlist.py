"""A flat netlist of one kind of gate, from Yosys's hierarchical BLIF."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ...hdl.stream.ram import RamShape
from ...platforms.gates import gate_level
from ...platforms.verilog import Verilog

__all__: list[str] = []

#: The first two nets are constants.
ZERO, ONE = 0, 1
_CONSTANTS = {"$false": ZERO, "$undef": ZERO, "$true": ONE}
#: Each cell's pins as the a, b, c and d of ``((a ^ b) & c) ^ d``.
_GATES = {
    "$_NOT_": ("A", "$true", "$true", "$false"),
    "$_AND_": ("A", "$false", "B", "$false"),
    "$_OR_": ("A", "$true", "B", "A"),
    "$_XOR_": ("A", "B", "$true", "$false"),
    "$_XNOR_": ("A", "B", "$true", "$true"),
    "$_MUX_": ("A", "B", "S", "A"),
}

#: The path of instance names to a module.
Place = tuple[str, ...]


@dataclass(frozen=True)
class Ram:
    shape: RamShape
    place: int
    ports: dict[str, np.ndarray]


@dataclass(frozen=True)
class Netlist:
    """Every flip-flop and RAM is on the one clock. ``places`` are indexed by number."""

    nets: int
    #: A row for each: a, b, c, d, the output and the place.
    gates: np.ndarray
    #: A row for each: the input, the output and the place.
    flip_flops: np.ndarray
    rams: list[Ram]
    inputs: dict[str, np.ndarray]
    outputs: dict[str, np.ndarray]
    places: list[Place]


@dataclass
class _Model:
    nets: dict[str, int] = field(default_factory=lambda: dict(_CONSTANTS))
    ports: dict[str, list[str]] = field(default_factory=dict)
    gates: list[list[int]] = field(default_factory=list)
    flip_flops: list[list[int]] = field(default_factory=list)
    joined: list[list[int]] = field(default_factory=list)
    instances: list[tuple[str, dict[str, int]]] = field(default_factory=list)

    def net(self, name: str) -> int:
        return self.nets.setdefault(name, len(self.nets))

    def add(self, keyword: str, words: list[str]) -> None:
        if keyword in (".inputs", ".outputs"):
            self.ports[keyword] = words
            list(map(self.net, words))
        elif keyword == ".conn":
            self.joined.append(list(map(self.net, words)))
        elif keyword == ".subckt":
            kind, *pairs = words
            pins = {pin: self.net(net) for pin, net in (pair.split("=", 1) for pair in pairs)}
            if kind in _GATES:
                self.gates.append([(pins | _CONSTANTS)[pin] for pin in (*_GATES[kind], "Y")])
            elif kind == "$_DFF_P_":
                self.flip_flops.append([pins["D"], pins["Q"]])
            else:
                self.instances.append((kind, pins))


def _read_models(path: Path) -> dict[str, _Model]:
    models: dict[str, _Model] = {}
    model = _Model()
    with path.open(encoding="utf-8") as lines:
        for keyword, *words in filter(None, map(str.split, lines)):
            if keyword == ".model":
                model = models[words[0]] = _Model()
            else:
                model.add(keyword, words)
    return models


def _buses(pins: dict[str, int]) -> dict[str, np.ndarray]:
    """Pins such as ``data[3]`` as arrays of nets, low bits first."""
    buses: dict[str, dict[int, int]] = defaultdict(dict)
    for pin, net in pins.items():
        indexed = re.fullmatch(r"(.*)\[(\d+)\]", pin)
        buses[indexed[1] if indexed else pin][int(indexed[2]) if indexed else 0] = net
    return {name: np.array([bits[n] for n in sorted(bits)]) for name, bits in buses.items()}


def _drivers(joined: np.ndarray, nets: int) -> np.ndarray:
    """For each net, the one at the head of its chain of plain wires."""
    head = np.arange(nets)
    head[joined[:, 1]] = joined[:, 0]
    while not np.array_equal(head, further := head[head]):
        head = further
    return head


def load_netlist(verilog: Verilog, target: str | None) -> Netlist:
    models = _read_models(gate_level(verilog, target))
    places: list[Place] = []
    rams: list[Ram] = []
    tables: dict[str, list[np.ndarray]] = defaultdict(list)
    count = 2

    def instantiate(name: str, pins: dict[str, int]) -> np.ndarray:
        nonlocal count
        model, place = models[name], len(places)
        places.append(tuple(name.split("__")[1:]))
        nets = np.arange(count, count := count + len(model.nets))
        nets[[ZERO, ONE]] = ZERO, ONE
        for pin, net in pins.items():
            nets[model.nets[pin]] = net
        for table, width in (("gates", 5), ("flip_flops", 2), ("joined", 2)):
            rows = nets[np.array(getattr(model, table), int).reshape(-1, width)]
            tables[table].append(np.pad(rows, ((0, 0), (0, 1)), constant_values=place))
        for kind, inner in model.instances:
            outer = {pin: int(nets[net]) for pin, net in inner.items()}
            if kind in verilog.ram_shapes:
                rams.append(Ram(verilog.ram_shapes[kind], place, _buses(outer)))
            else:
                instantiate(kind, outer)
        return nets

    top, nets = models[verilog.top], instantiate(verilog.top, {})
    gates, flip_flops, joined = (np.concatenate(table) for table in tables.values())
    head = _drivers(joined, count)
    for table in (gates, flip_flops):
        table[:, :-1] = head[table[:, :-1]]
    for ram in rams:
        ram.ports.update({name: head[bus] for name, bus in ram.ports.items()})
    inputs, outputs = (
        _buses({pin: int(head[nets[top.nets[pin]]]) for pin in top.ports[keyword]})
        for keyword in (".inputs", ".outputs")
    )
    return Netlist(count, gates, flip_flops, rams, inputs, outputs, places)
