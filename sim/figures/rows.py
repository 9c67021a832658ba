"""The one method: from a design to its row of figures."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ...hdl import Design, catalog
from ...hdl.bus import DEFAULT_BUS
from ...platforms import build_bitstream, routing, spacing, synthesis, synthesize
from ...platforms.boards import bitstream, top
from ...platforms.export import describe
from ...platforms.points import Point
from ...platforms.verilog import emit
from .cycles import core_cycles, transform_cycles
from .seals import Row, sealed

__all__: list[str] = []

AREA = ("lut", "ff", "dsp", "bram")


def rates(cycles: Mapping[str, int], mhz: float) -> dict[str, float]:
    return {name: round(mhz * 1e6 / count, 1) for name, count in cycles.items()}


def whole(cycles: Mapping[str, int]) -> dict[str, int]:
    """Without the parts of an operation that is there whole, such as ``sign_online``."""
    return {op: n for op, n in cycles.items() if "_" not in op or op.split("_")[0] not in cycles}


@dataclass(frozen=True)
class Measure:
    """A job: cycles and area. With ``seeds``, also the clock rate on an ECP5."""

    point: Point
    target: str = "xc7"
    bus: str = DEFAULT_BUS
    seeds: int = 0
    #: Rows of an earlier report, of which one may still hold.
    earlier: Sequence[Row] = field(default=(), compare=False, repr=False)

    def __call__(self) -> Row:
        design, flows = self.point.design, [synthesis, *[routing, spacing] * bool(self.seeds)]
        inputs = [str(self), self.target, self.seeds, emit(design, self.bus).text]
        floor = catalog.find(design.name).floor
        inputs += [describe(design), floor and floor(design.options)]
        return sealed(inputs, flows, self.earlier, self._measure)

    def _measure(self) -> Row:
        design = self.point.design
        timing = core_cycles(design) if design.operations else transform_cycles(design)
        area = synthesize(design, self.target, bus=self.bus)
        row = {**describe(design), **timing, **{figure: area[figure] for figure in AREA}}
        row["ram_bits"] = emit(design, self.bus).ram_bits
        if design.operations:
            row |= derive(design, row) | {"mhz": None, "ops_per_second": None}
        if self.seeds:
            routed = synthesize(design, "ecp5", bus=self.bus, seeds=range(1, self.seeds + 1))
            row |= {"mhz": routed["mhz"], "ops_per_second": rates(row["cycles"], routed["mhz"])}
            row["ecp5"] = {key: routed[key] for key in (*AREA, "mhz_by_seed", "critical_path")}
        return row

    def __str__(self) -> str:
        return str(self.point) + ", routed" * bool(self.seeds)


def derive(design: Design, row: Row) -> Row:
    entry, cycles = catalog.find(design.name), row["cycles"]
    packets = (packet for op in entry.operations for packet in (*op.operands, *op.results))
    floors = entry.floor(design.options) if entry.floor else None
    return {
        "lut_cycles": row["lut"] * sum(whole(cycles).values()),
        "floor": floors and {name: floors[name] for name in cycles},
        "floor_ratio": floors and {name: round(n / floors[name], 3) for name, n in cycles.items()},
        "bytes": {p.name: p.size for p in packets if p.name != "coins" and not p.any_length},
    }


@dataclass(frozen=True)
class Build:
    """A job: what a core takes on a board, behind its serial link, and its clock rate."""

    point: Point
    board: str
    #: None for the board's own clock.
    mhz: float | None = None
    earlier: Sequence[Row] = field(default=(), compare=False, repr=False)

    def __call__(self) -> Row:
        inputs = [str(self), self.mhz, emit(self.point.design, "uart").text]
        return sealed(
            inputs, [synthesis, routing, spacing, bitstream, top], self.earlier, self._build
        )

    def _build(self) -> Row:
        design = self.point.design
        cycles = core_cycles(design)["cycles"]
        with tempfile.TemporaryDirectory() as folder:
            built = build_bitstream(design, self.board, folder, mhz=self.mhz)
        figures = {key: built[key] for key in ("board", "used", "clock_mhz", "mhz")}
        speed = {"cycles": cycles, "ops_per_second": rates(cycles, built["mhz"])}
        return describe(design) | figures | speed

    def __str__(self) -> str:
        return f"{self.point} on {self.board}"
