"""Place and route with nextpnr."""

import json
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import ice40_timing, reseating, tools
from .files import cached
from .provenance import logic_of
from .spacing import add_idle_rams, spacing_for

__all__: list[str] = []

_CELL_SUFFIX = re.compile(r"_(TRELLIS|LUT4|CCU2C|PFUMX|L6MUX21|SB|MULT18X18D|DP16KD)_.*|\$.*")
_RESOURCES = {
    "TRELLIS_COMB": "LUT4s",
    "TRELLIS_FF": "flip-flops",
    "MULT18X18D": "multipliers",
    "DP16KD": "block RAMs",
    "ICESTORM_LC": "logic cells",
    "ICESTORM_DSP": "multipliers",
    "ICESTORM_RAM": "block RAMs",
}


@dataclass(frozen=True)
class Device:
    name: str
    #: Its maker's name for it.
    part: str
    tool: str
    arguments: tuple[str, ...]


_STATIC, _HEAP = "static", "heap"
#: The static placer takes about 500 steps, unless some block RAMs never part. Then it has no end.
_MOST_STEPS = 1000
#: It goes on below 15%. More idle RAMs than it needs push the others apart.
_STUCK_PERCENT = 10
ECP5_PLACER = ("--placer", _STATIC)
ECP5_85F = Device(
    "ECP5 LFE5U-85F, speed grade 6",
    "LFE5U-85F",
    "nextpnr-ecp5",
    ("--85k", "--package", "CABGA381", "--speed", "6", "--freq", "100", *ECP5_PLACER),
)
ICE40_UP5K = Device(
    "iCE40 UP5K",
    "iCE40UP5K",
    "nextpnr-ice40",
    ("--up5k", "--package", "sg48", "--freq", "50"),
)


class DoesNotFit(RuntimeError):
    """The design needs more of something than the device has."""


class _Stalled(Exception):
    """The static placer is past its steps."""

    def __init__(self, stuck_percent: float, rams: tuple[int, int]) -> None:
        used, most = rams
        #: How many more would let it go on, if the part has them.
        self.idle_rams = min(round(used * stuck_percent / _STUCK_PERCENT), most) - used


@dataclass(frozen=True)
class Routed:
    seed: int
    mhz: float
    #: From the launching register on: each net, and the nanoseconds spent by its far end.
    critical_path: list[dict[str, Any]]
    #: For each kind of logic, multiplier and RAM: how many are used, and how many there are.
    used: dict[str, tuple[int, int]]
    #: Holds whatever nextpnr's arguments asked it to write.
    folder: Path


def route(
    netlist: Path, device: Device, seed: int, *, area: Mapping[str, Any], constraints: str = ""
) -> Routed:
    spacing = spacing_for(device.part, area["lut"], area["dsp"])
    arguments = [*device.arguments, "--json", "top.json", "--seed", str(seed)]
    arguments += ["--timing-allow-fail", "--report", "report.json", "--log", "log.txt"]
    is_ice40 = device.tool == ICE40_UP5K.tool
    arguments += ice40_timing.ARGUMENTS if is_ice40 else ()

    def build(folder: Path) -> None:
        shutil.copy(netlist, folder / "top.json")
        (folder / "pins").write_text(constraints, encoding="utf-8")
        _require_room(device, arguments, folder)
        if spacing:
            spacing.apply(folder / "top.json")
        if spacing and spacing.later_sites:
            placing = [*_without_outputs(arguments), "--no-route", "--write", "top.json"]
            _place(device, f"Placing, seed {seed}", placing, folder)
            reseating.reseat(folder / "top.json", spacing.later_sites, spacing.logic_tiles)
            routing = [*arguments, "--no-pack", "--no-place"]
            tools.yowasp(device.tool, f"Routing, seed {seed}", routing, folder)
        else:
            _place(device, f"Placing and routing, seed {seed}", arguments, folder)
        (folder / "top.json").unlink()

    # The netlist's folder is named after all that made it.
    inputs = [
        netlist.parent.name,
        *arguments,
        tools.version(device.tool),
        *filter(None, [constraints, spacing and repr(spacing)]),
        *([logic_of([reseating])] if spacing and spacing.later_sites else []),
    ]
    folder = cached("routing", inputs, build)
    report = json.loads((folder / "report.json").read_text())
    if is_ice40:
        path = ice40_timing.longest_path(folder)
        mhz = 1000 / path[-1][1]
    else:
        (clock,) = report["fmax"].values()
        path, mhz = _reported_path(report), clock["achieved"]
    # What only helps the placer is not counted.
    spacers = {"TRELLIS_COMB": len(spacing.spacers)} if spacing else {}
    used = {
        name: (
            area["bram"] if cell == "DP16KD" else counts["used"] - spacers.get(cell, 0),
            counts["available"],
        )
        for cell, name in _RESOURCES.items()
        if (counts := report["utilization"].get(cell))
    }
    return Routed(seed, mhz, _by_net(path), used, folder)


def _place(device: Device, task: str, arguments: list[str], folder: Path) -> None:
    """Steps are counted, and not seconds, so that every machine gets the same placement."""
    log, netlist = folder / "log.txt", folder / "top.json"

    def watch() -> None:
        text = log.read_text(encoding="utf-8", errors="replace")
        if overlaps := re.findall(r"overlap: .*RAM=([\d.]+)%", text)[_MOST_STEPS:]:
            raise _Stalled(float(overlaps[0]), _counts(text)["DP16KD"])

    def attempt(task: str) -> _Stalled | None:
        log.write_bytes(b"")  # or the last attempt's steps would count
        try:
            tools.yowasp(device.tool, task, arguments, folder, watch=watch)
        except _Stalled as stalled:
            return stalled
        return None

    if not (stalled := attempt(task)):
        return
    as_it_was = netlist.read_bytes()
    if stalled.idle_rams > 0:
        add_idle_rams(netlist, stalled.idle_rams)
        if not attempt(f"{task}, with idle RAMs"):
            return
    # The last resort, as a large design may not route after it.
    netlist.write_bytes(as_it_was)
    arguments = [_HEAP if word == _STATIC else word for word in arguments]
    tools.yowasp(device.tool, f"{task}, with the {_HEAP} placer", arguments, folder)


def _counts(log: str) -> dict[str, tuple[int, int]]:
    """For each type of cell: how many are used, and how many there are."""
    lines = re.findall(r"(\w+):\s+(\d+)/ *(\d+) +\d+%", log)
    return {cell: (int(used), int(most)) for cell, used, most in lines}


def _without_outputs(arguments: list[str]) -> list[str]:
    """For a run that does not route, and so has nothing for them."""
    writing = ("--textcfg", "--asc", "--report", "--sdf", "--write")
    outputs = {n for n, flag in enumerate(arguments) if flag in writing}
    return [word for n, word in enumerate(arguments) if not {n, n - 1} & outputs]


def _require_room(device: Device, arguments: list[str], folder: Path) -> None:
    """Count first, because a placer may labour for minutes on what can never fit."""
    packing = [*_without_outputs(arguments), "--pack-only"]
    try:
        log = tools.yowasp(device.tool, "Checking that it fits", packing, folder)
    except tools.ToolError as error:
        log = error.log  # if it fits, routing will meet the same error and report it
    over = [
        f"{used:,} {_RESOURCES.get(cell, cell)} and the part has {most:,}"
        for cell, (used, most) in _counts(log).items()
        if used > most
    ]
    if over:
        raise DoesNotFit(f"does not fit the {device.name}: it needs {'; '.join(over)}")


def _reported_path(report: dict[str, Any]) -> Iterator[tuple[str, float]]:
    (path,) = (p for p in report["critical_paths"] if "async" not in p["from"] + p["to"])
    elapsed = 0.0
    for step in path["path"]:
        elapsed += step["delay"]
        yield step.get("net", ""), elapsed


def _by_net(path: Iterable[tuple[str, float]]) -> list[dict[str, Any]]:
    steps: list[dict[str, Any]] = []
    for name, elapsed in path:
        # Yosys names a new net after a nearby old one, then piles on the types of cells between.
        net = _CELL_SUFFIX.sub("", name)
        if net and not (steps and steps[-1]["net"] == net):
            steps.append({"net": net})
        if steps:
            steps[-1]["ns"] = round(elapsed, 2)
    return steps
