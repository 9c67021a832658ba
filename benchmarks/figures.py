"""Measures cycles and area, as the tables of docs/figures.md.

Exits 1 if an answer is wrong or a target is missed. Name tables to measure only those.
"""

import argparse
import random
import statistics
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from typing import Any

from amaranth.sim import Simulator

from pqhdl.hdl import Design, catalog
from pqhdl.platforms import synthesize
from pqhdl.sim import Simulation
from pqhdl.sim.kat.check import check_record
from pqhdl.sim.kat.records import model_record
from pqhdl.sim.models.ntt import intt, ntt

AREA = ("lut", "ff", "dsp", "bram")
#: Where rejection sampling varies the cycles, they are the mean of this many random cases.
CASES = 20


@dataclass(frozen=True)
class Row:
    name: str
    options: dict[str, Any]
    #: The most cycles for each operation, then the most LUT, DSP and BRAM.
    targets: tuple[float, ...] = ()


def _frodo(name: str, options: dict[str, Any], cycles: int, *area: float) -> Row:
    return Row(f"frodokem-640-{name}", options, (cycles, cycles, cycles, *area))


TABLES = {
    "ml-kem": [
        Row("ml-kem-768", {"preset": "small"}, (6_300, 7_900, 10_000, 8_000, 4, 5)),
        Row("ml-kem-768", {"preset": "balanced"}, (3_000, 3_800, 5_000, 11_000, 12, 12)),
        Row("ml-kem-768", {"preset": "fast"}, (1_600, 2_100, 2_800, 20_000, 32, 24)),
        Row("ml-kem-512", {"preset": "tiny"}, (1_200_000,) * 3),  # 100 ms at 12 MHz
        Row("ml-kem-512", {"preset": "balanced"}),
        Row("ml-kem-1024", {"preset": "balanced"}),
    ],
    "ntt": [
        *(Row("ntt", {"butterflies": count}) for count in (1, 4, 16)),
        Row("ntt", {"q": 8380417, "butterflies": 4}),
        Row("ntt", {"n": 1024, "q": 12289, "butterflies": 4}),
    ],
    "frodokem": [
        _frodo("shake", {"preset": "small"}, 440_000, 7_000, 8, 10),
        _frodo("shake", {"preset": "balanced"}, 136_000, 9_500, 32, 16),
        _frodo("shake", {"preset": "fast"}, 45_000, 28_000, 128, 32),
        _frodo("aes", {"preset": "fast"}, 66_000, 20_000, 64, 32),
        _frodo("trivium", {"lanes": 16}, 222_000, 8_000, 16, 12.5),
        _frodo("trivium", {"preset": "fast"}, 40_000, 14_000, 128, 32),
    ],
    "masked": [
        Row("ml-kem-768", {"masked": True}, (15_000, 35_000)),
        Row("frodokem-640-shake", {"masked": True}, (300_000, 35_000)),
    ],
    "frodokem-sizes": [Row(f"frodokem-{n}-shake", {"preset": "balanced"}) for n in (976, 1344)],
    "frodokem-options": [
        Row("frodokem-640-shake", options)
        for options in (
            {"multipliers": "lut"},
            {"memories": "lut"},
            *({"ops": name} for name in ("keygen", "encaps", "decaps")),
        )
    ],
}


def core_cycles(design: Design, faults: list[str]) -> list[int]:
    runs = []
    with Simulation(design) as core:
        for count in range(CASES if design.name.startswith("ml-kem") else 1):
            outcomes = check_record(core, design, model_record(catalog.find(design.name), count))
            faults += [wrong.message for _, wrong in outcomes if wrong]
            runs.append(list(core.cycles.values()))
    return [round(statistics.mean(counts)) for counts in zip(*runs, strict=True)]


def transform_cycles(design: Design, faults: list[str]) -> list[int]:
    """For each direction, from a polynomial's last beat in to its first beat out."""
    dut: Any = design.create()
    n, q, root, lanes = (int(design.options[name]) for name in ("n", "q", "root", "lanes"))
    f, cycles = random.Random(0).choices(range(q), k=n), []

    async def bench(ctx: Any) -> None:
        ctx.set(dut.o.ready, 1)
        for inverse, function in enumerate((ntt, intt)):
            ctx.set(dut.i.valid, 1)
            for start in range(0, n, lanes):
                ctx.set(dut.i.payload, {"data": f[start : start + lanes], "inverse": inverse})
                await ctx.tick().until(dut.i.ready)
            ctx.set(dut.i.valid, 0)
            waited, result = 1, []
            while len(result) < n:
                *_, valid, beat = await ctx.tick().sample(dut.o.valid, dut.o.payload)
                result += list(beat) if valid else []
                waited += not result
            cycles.append(waited)
            if result != function(f, q=q, root=root):
                faults.append(f"{function.__name__} is wrong")

    simulator = Simulator(dut)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
    return cycles


def measure(row: Row) -> tuple[str, bool]:
    design, faults = catalog.design(row.name, **row.options), []
    cycles = (core_cycles if design.operations else transform_cycles)(design, faults)
    area = synthesize(design, "xc7")
    limits = zip([*cycles, area["lut"], area["dsp"], area["bram"]], row.targets, strict=False)
    faults += [f"{value:,} is over {limit:,}" for value, limit in limits if value > limit]

    cells = [
        row.name + (" (non-standard)" if design.standing == "non-standard" else ""),
        " ".join(f"{name}={value}" for name, value in row.options.items()),
        " / ".join(f"{count:,}" for count in cycles),
        *(f"{area[figure]:,}" for figure in AREA),
        *(f"FAILED: {fault}" for fault in faults),
    ]
    return f"| {' | '.join(cells)} |", not faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--table", action="append", choices=list(TABLES))
    parser.add_argument("--jobs", type=int, help="default: one for each processor")
    args = parser.parse_args()
    passed = True
    with ProcessPoolExecutor(args.jobs) as pool:
        for table in args.table or TABLES:
            print("\n| Core | Options | Cycles | LUT | FF | DSP | BRAM |\n" + "| --- " * 7 + "|")
            for line, good in pool.map(measure, TABLES[table]):
                print(line, flush=True)
                passed &= good
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
