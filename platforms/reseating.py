"""Moving multipliers, and the registers that feed them, in a placed ECP5 netlist.

The placer gives no thought to how far a multiplier lies from its logic, and a product already
takes four nanoseconds. So before routing, each moves to a free site nearer its neighbours. Where it
is still far, its factors' registers come to it, if the cycle before them has time for the way.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count, product
from pathlib import Path
from typing import Any

__all__: list[str] = []

_SITE = "NEXTPNR_BEL"
_FACTORS, _PRODUCTS = r"[AB]\d+", r"P\d+"
#: In tiles: the way through a multiplier that is too long, and how near to one is near enough.
_FAR, _NEAR = 24, 6

Cell = dict[str, Any]
Place = tuple[int, int]


def reseat(placed: Path, sites: Sequence[str], tiles: Sequence[Place]) -> None:
    """Multipliers go to any of ``sites``, and registers to any of the ``tiles`` of logic."""
    design = json.loads(placed.read_bytes())
    (top,) = design["modules"].values()
    cells: dict[str, Cell] = top["cells"]
    far = _move_multipliers(cells, sites)
    _move_registers(cells, far, tiles, count(1 + max(_named_nets(top))))
    # nextpnr drops a port that has no bits as it reads, and would then not tie it to its constant.
    for cell in cells.values():
        cell["connections"] = {port: nets or ["x"] for port, nets in cell["connections"].items()}
    placed.write_text(json.dumps(design), encoding="utf-8")


def _named_nets(top: dict[str, Any]) -> Iterator[int]:
    return (net for wire in top["netnames"].values() for net in wire["bits"])


def _place(site: str) -> Place:
    x, y = re.findall(r"\d+", site)[:2]
    return int(x), int(y)


def _place_of(cell: Cell) -> Place:
    return _place(cell["attributes"][_SITE])


def _distance(a: Place, b: Place) -> int:
    return abs(a[0] - b[0]) + abs(a[1] - b[1])


def _wired(cell: Cell, ports: str) -> dict[str, int]:
    connections = cell["connections"].items()
    return {port: nets[0] for port, nets in connections if nets and re.fullmatch(ports, port)}


def _ends(cells: dict[str, Cell], direction: str) -> dict[int, list[str]]:
    """For each net, the cells that have it on a port of that direction."""
    ends: dict[int, list[str]] = defaultdict(list)
    for name, cell in cells.items():
        if not name.startswith("$PACKER"):  # constants, which take no time
            for port, nets in cell["connections"].items():
                if nets and cell["port_directions"][port] == direction:
                    ends[nets[0]].append(name)
    return ends


def _move_multipliers(cells: dict[str, Cell], sites: Sequence[str]) -> list[str]:
    """The worst goes first, and none gets a longer path. Gives those that are still far."""
    drivers, readers = _ends(cells, "output"), _ends(cells, "input")

    def neighbours(cell: Cell, ports: str, ends: dict[int, list[str]]) -> set[Place]:
        return {_place_of(cells[end]) for net in _wired(cell, ports).values() for end in ends[net]}

    sides = {
        name: (neighbours(cell, _FACTORS, drivers), neighbours(cell, _PRODUCTS, readers))
        for name, cell in cells.items()
        if cell["type"] == "MULT18X18D"
    }

    def length(name: str, site: str) -> int:
        """Tiles from the farthest factor, by way of ``site``, to the farthest reader."""
        here = _place(site)
        return sum(max((_distance(here, end) for end in side), default=0) for side in sides[name])

    seats = {name: cells[name]["attributes"][_SITE] for name in sides}
    for name in sorted(seats, key=lambda name: -length(name, seats[name])):
        free = [site for site in sites if site not in seats.values()]
        seats[name] = min([seats[name], *free], key=lambda site: length(name, site))
        cells[name]["attributes"][_SITE] = seats[name]
    return [name for name, site in seats.items() if length(name, site) > _FAR]


def _move_registers(
    cells: dict[str, Cell], multipliers: list[str], tiles: Sequence[Place], new_nets: Iterator[int]
) -> None:
    """Each gets its own copies of those that have no enable, and follow another register."""
    room = _Room(cells, tiles)
    flops = {c["connections"]["Q"][0]: n for n, c in cells.items() if c["type"] == "TRELLIS_FF"}
    copied = set()
    for name in multipliers:
        here = _place_of(cells[name])
        for port, net in _wired(cells[name], _FACTORS).items():
            flop = cells[flops[net]] if net in flops else None
            if not flop or _wired(flop, "CE") or _wired(flop, "M").get("M") not in flops:
                continue
            if _distance(_place_of(flop), here) > _NEAR and (site := room.take(flop, here)):
                cells[name]["connections"][port] = [own := next(new_nets)]
                cells[f"{name}${port}"] = flop | {
                    "attributes": flop["attributes"] | {_SITE: site},
                    "connections": flop["connections"] | {"Q": [own]},
                }
                copied.add(net)
    for net in copied - _ends(cells, "input").keys():
        del cells[flops[net]]


class _Room:
    """The free sites for registers. Those of one tile share their controls."""

    def __init__(self, cells: dict[str, Cell], tiles: Sequence[Place]) -> None:
        self._free = {
            (x, y): [f"X{x}/Y{y}/SLICE{letter}.FF{n}" for letter in "ABCD" for n in "01"]
            for x, y in tiles
        }
        self._controls: dict[Place, set[str]] = defaultdict(set)
        for cell in cells.values():
            if cell["type"] == "TRELLIS_FF":
                self._occupy(cell, cell["attributes"][_SITE])
            elif cell["type"] == "TRELLIS_RAMW" or _wired(cell, "M"):  # they use the pins M
                self._free.pop(_place_of(cell), None)

    def take(self, flop: Cell, place: Place) -> str | None:
        """The nearest site for a register like ``flop``, if there is one near ``place``."""
        steps = range(-_NEAR, _NEAR + 1)
        around = ((place[0] + right, place[1] + down) for right, down in product(steps, steps))
        for tile in sorted(around, key=lambda tile: _distance(tile, place)):
            if self._free.get(tile) and self._controls[tile] <= {_controls(flop)}:
                self._occupy(flop, site := self._free[tile][0])
                return site
        return None

    def _occupy(self, flop: Cell, site: str) -> None:
        tile = _place(site)
        self._free[tile] = [other for other in self._free.get(tile, ()) if other != site]
        self._controls[tile].add(_controls(flop))


def _controls(flop: Cell) -> str:
    shared = {key: v for key, v in flop["parameters"].items() if key not in ("SD", "REGSET")}
    return json.dumps([shared, _wired(flop, "CLK|CE|LSR")], sort_keys=True)
