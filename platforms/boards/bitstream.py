"""From a core to a bitstream."""

import math
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from ...hdl import Design, InputError, catalog
from ...hdl.bus import require_bus
from ...hdl.bus.frames import DEFAULT_BAUD
from ...hdl.bus.uart import DIVISOR_BITS, FEWEST_CYCLES_PER_BIT
from .. import tools
from ..export import header
from ..files import cached, check_writable
from ..manifest import describe
from ..names import top_name
from ..outputs import check_outputs, write_outputs
from ..routing import Device, DoesNotFit, Routed, route
from ..synthesis import REPORT_VERSION, area_of, require_memories, run_yosys
from ..verilog import Verilog, convert
from .catalog import Board, find_board
from .clocks import Pll
from .families import FAMILIES, OpenFlow
from .top import BoardTop

__all__ = ["MissesTiming", "build_bitstream"]

#: The share of what one route reached that the next is asked for. Routes differ by a few percent.
_HEADROOM = 0.95
_SMALLEST = ("ml-kem-512", "tiny")
_VIVADO_SCRIPT = """\
# Untried: this project has never run Vivado. In this folder: vivado -mode batch -source {stem}.tcl
read_verilog {stem}.v
read_xdc {stem}.xdc
synth_design -top {top} -part {part}
opt_design
place_design
route_design
report_timing_summary -file {stem}-timing.txt
if {{[get_property SLACK [get_timing_paths]] < 0}} {{error "It misses timing: try a lower --mhz"}}
write_bitstream -force {stem}.bit
"""


class MissesTiming(DoesNotFit):
    """The routed design is slower than its clock."""


@dataclass(frozen=True)
class _Job:
    design: Design
    board: Board
    pll: Pll
    baud: int
    verilog: Verilog
    constraints: str


def build_bitstream(
    design: Design,
    board: str,
    folder: str | PathLike[str],
    *,
    mhz: float | None = None,
    baud: int = DEFAULT_BAUD,
    force: bool = False,
) -> dict[str, Any]:
    """Write the bitstream of ``design`` behind a serial port, and report on it.

    Without ``mhz``, a design that misses the board's usual clock is built for a lower one.
    For a board that only Vivado can build, write its build files: ``bitstream`` is then None.
    """
    chosen, folder = find_board(board), Path(folder)
    family, stem = FAMILIES[chosen.family], f"{design.label}-{design.preset}-{chosen.name}"
    require_bus(design, "uart")
    if design.has_entropy_port:
        raise InputError(f"{chosen.name} has no random generator for entropy=port; leave that out")
    require_memories(design, chosen.family)
    check_writable(folder, folder=True)
    if family.flow:
        check_outputs(folder, [f"{stem}{family.flow.suffix}"], force=force)
    job = _prepare(design, chosen, chosen.mhz if mhz is None else mhz, baud)

    report = {"format_version": REPORT_VERSION, **describe(design), "board": chosen.name}
    report |= {"clock_mhz": job.pll.mhz, "baud": baud}
    if family.flow:
        figures, contents = _build(job, family.flow, may_slow=mhz is None)
        (path,) = write_outputs(folder, {f"{stem}{family.flow.suffix}": contents}, force=force)
        return report | figures | {"bitstream": str(path), "files": [str(path)]}

    platform = chosen.platform
    part = f"{platform.device}{platform.package}-{platform.speed}"
    files = {
        f"{stem}.tcl": _VIVADO_SCRIPT.format(stem=stem, top=job.verilog.top, part=part),
        f"{stem}.xdc": job.constraints,
        f"{stem}.v": header(design) + job.verilog.text,
    }
    paths = write_outputs(folder, files, force=force)
    return report | {"bitstream": None, "files": list(map(str, paths))}


def _pll(board: Board, mhz: float) -> Pll | None:
    return FAMILIES[board.family].pll(board.oscillator_mhz, mhz)


def _divisor(pll: Pll, baud: int) -> int | None:
    cycles = pll.mhz * 1e6 / baud if baud > 0 else math.inf
    in_range = FEWEST_CYCLES_PER_BIT <= cycles < (1 << DIVISOR_BITS) - 1
    return round(cycles) if in_range and abs(round(cycles) / cycles - 1) <= 0.02 else None


def _prepare(design: Design, board: Board, mhz: float, baud: int) -> _Job:
    if not (pll := _pll(board, mhz) if mhz <= 400 else None):
        raise InputError(f"the PLL of {board.name} cannot give {mhz:g} MHz; try {board.mhz:g}")
    if not (divisor := _divisor(pll, baud)):
        raise InputError(f"{pll.mhz:g} MHz cannot give {baud} baud to 2%; try {DEFAULT_BAUD}")
    tools.progress.info("Elaborating %s for %s", design, board.name)
    pins = board.pins()
    verilog = convert(BoardTop(design, pins, pll, divisor), f"{top_name(design)}_board")
    constraints = FAMILIES[board.family].constraints(pins, board.oscillator_mhz)
    return _Job(design, board, pll, baud, verilog, constraints)


def _slower_clock(job: _Job, reached: float) -> Pll | None:
    """The fastest that another route is likely to meet, and that gives the baud rate."""
    pll = _pll(job.board, _HEADROOM * reached) or _pll(job.board, reached)
    while pll and not _divisor(pll, job.baud):
        pll = _pll(job.board, math.nextafter(pll.mhz, 0))
    return pll


def _route(job: _Job, flow: OpenFlow) -> tuple[Device, dict[str, Any], Routed]:
    board, platform = job.board, job.board.platform
    netlist = run_yosys(job.verilog, board.family)
    area = area_of(netlist, board.family)
    device = Device(
        f"{platform.device} of {board.name}",
        platform.device,
        f"nextpnr-{board.family}",
        (*flow.router_arguments(platform), "--freq", f"{job.pll.mhz:g}"),
    )
    try:
        routed = route(netlist / "top.json", device, 1, area=area, constraints=job.constraints)
    except DoesNotFit as error:
        raise DoesNotFit(f"{job.design.name} {error}; {_advice(job.design, [])}") from None
    return device, area, routed


def _build(job: _Job, flow: OpenFlow, *, may_slow: bool) -> tuple[dict[str, Any], bytes]:
    device, area, routed = _route(job, flow)
    if routed.mhz < job.pll.mhz:
        slower = _slower_clock(job, routed.mhz)
        miss = f"it needs {job.pll.mhz:g} MHz and reaches {math.floor(10 * routed.mhz) / 10}"
        if may_slow and slower:
            # The clock rate is in the logic too, as the baud divisor, so this is a new design.
            tools.progress.info("Building again for %g MHz, as %s", slower.mhz, miss)
            again = _prepare(job.design, job.board, slower.mhz, job.baud)
            return _build(again, flow, may_slow=True)
        advice = [f"--mhz {math.ceil(slower.mhz * 100) / 100:g}"] if slower else []
        raise MissesTiming(
            f"{job.design.name} misses timing on the {device.name}: {miss}; "
            + _advice(job.design, advice)
        )

    def pack(folder: Path) -> None:
        (folder / "routed").write_bytes((routed.folder / "routed").read_bytes())
        program, *arguments = flow.packer
        arguments += ["routed", "bitstream"]
        tools.yowasp(device.tool, "Packing the bitstream", arguments, folder, program=program)
        (folder / "routed").unlink()

    packed = cached("bitstream", [routed.folder.name, *flow.packer], pack)
    figures = {name: area[name] for name in ("lut", "ff", "dsp", "bram")}
    figures |= {"clock_mhz": job.pll.mhz, "mhz": round(routed.mhz, 2), "used": routed.used}
    return figures, (packed / "bitstream").read_bytes()


def _advice(design: Design, first: list[str]) -> str:
    presets = list(catalog.find(design.name).version(design.masked).presets)
    smaller = [f"--preset {preset}" for preset in reversed(presets[: presets.index(design.preset)])]
    if not smaller and not design.masked and (design.name, design.preset) != _SMALLEST:
        smaller = ["{} --preset {}".format(*_SMALLEST)]
    return "try " + ", or ".join([*first, *smaller, "another board"])
