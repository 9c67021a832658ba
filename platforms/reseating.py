"""Moving multipliers in a placed ECP5 netlist.

The placer gives no thought to how far a multiplier lies from its logic, and a product already
takes four nanoseconds. So before routing, each moves to a free site nearer its neighbours.
"""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

__all__: list[str] = []

_SITE = "NEXTPNR_BEL"

Cell = dict[str, Any]
Place = tuple[int, int]


def _place(site: str) -> Place:
    x, y = re.findall(r"\d+", site)[:2]
    return int(x), int(y)


def _ends(cells: dict[str, Cell], direction: str) -> dict[int, set[Place]]:
    """For each net, where the cells lie that have it on a port of that direction."""
    ends: dict[int, set[Place]] = defaultdict(set)
    for name, cell in cells.items():
        if not name.startswith("$PACKER"):  # constants, which take no time
            for port, nets in cell["connections"].items():
                if nets and cell["port_directions"][port] == direction:
                    ends[nets[0]].add(_place(cell["attributes"][_SITE]))
    return ends


def reseat_multipliers(placed: Path, sites: Sequence[str]) -> None:
    """Among ``sites``. The worst goes first, and none gets a longer path."""
    design = json.loads(placed.read_bytes())
    (top,) = design["modules"].values()
    cells: dict[str, Cell] = top["cells"]
    drivers, readers = _ends(cells, "output"), _ends(cells, "input")

    def neighbours(cell: Cell, ports: str, ends: dict[int, set[Place]]) -> set[Place]:
        wired = (nets for port, nets in cell["connections"].items() if re.fullmatch(ports, port))
        return {place for nets in wired for net in nets for place in ends[net]}

    sides = {
        name: (neighbours(cell, r"[AB]\d+", drivers), neighbours(cell, r"P\d+", readers))
        for name, cell in cells.items()
        if cell["type"] == "MULT18X18D"
    }

    def length(name: str, site: str) -> int:
        """Tiles from the farthest factor, by way of ``site``, to the farthest reader."""
        x, y = _place(site)
        return sum(
            max((abs(x - u) + abs(y - v) for u, v in side), default=0) for side in sides[name]
        )

    seats = {name: cells[name]["attributes"][_SITE] for name in sides}
    for name in sorted(seats, key=lambda name: -length(name, seats[name])):
        free = [site for site in sites if site not in seats.values()]
        seats[name] = min([seats[name], *free], key=lambda site: length(name, site))
        cells[name]["attributes"][_SITE] = seats[name]
    # nextpnr drops a port that has no bits as it reads, and would then not tie it to its constant.
    for cell in cells.values():
        cell["connections"] = {port: nets or ["x"] for port, nets in cell["connections"].items()}
    placed.write_text(json.dumps(design), encoding="utf-8")
