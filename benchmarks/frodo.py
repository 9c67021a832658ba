"""Measures FrodoKEM's cycles and area, as the tables of docs/figures.md.

Exits 1 if an answer is wrong or a target is missed. Name tables to measure only those.
"""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from typing import Any

from pqhdl.hdl import catalog
from pqhdl.platforms import synthesize
from pqhdl.sim import Simulation
from pqhdl.sim.kat.check import check_record
from pqhdl.sim.kat.records import model_record

#: A core's name and its options, then its target cycles, LUT, DSP and BRAM if it has any.
Row = tuple[str, dict[str, Any], tuple[float, ...]]

TABLES: dict[str, list[Row]] = {
    "targets": [
        ("frodokem-640-shake", {"preset": "small"}, (440_000, 7_000, 8, 10)),
        ("frodokem-640-shake", {"preset": "balanced"}, (136_000, 9_500, 32, 16)),
        ("frodokem-640-shake", {"preset": "fast"}, (45_000, 28_000, 128, 32)),
        ("frodokem-640-aes", {"preset": "fast"}, (66_000, 20_000, 64, 32)),
        ("frodokem-640-trivium", {"lanes": 16}, (222_000, 8_000, 16, 12.5)),
        ("frodokem-640-trivium", {"preset": "fast"}, (40_000, 14_000, 128, 32)),
    ],
    "sizes": [(f"frodokem-{n}-shake", {"preset": "balanced"}, ()) for n in (976, 1344)],
    "options": [
        ("frodokem-640-shake", options, ())
        for options in (
            {"multipliers": "lut"},
            {"memories": "lut"},
            {"ops": ["keygen"]},
            {"ops": ["encaps"]},
            {"ops": ["decaps"]},
        )
    ],
}


def measure(row: Row) -> tuple[str, bool]:
    name, options, target = row
    design = catalog.design(name, **options)
    with Simulation(design) as core:
        outcomes = check_record(core, design, model_record(catalog.find(name)))
        faults = [wrong.message for _, wrong in outcomes if wrong]
    area = synthesize(design, "xc7")
    figures = {"cycles": max(core.cycles.values()), **{k: area[k] for k in ("lut", "dsp", "bram")}}
    limits = zip(figures.items(), target, strict=False)
    faults += [f"{figure} over {limit:,}" for (figure, value), limit in limits if value > limit]

    chosen = " ".join(f"{k}={v[0] if isinstance(v, list) else v}" for k, v in options.items())
    label = name + (" (non-standard)" if design.standing == "non-standard" else "")
    cycles = " / ".join(f"{count:,}" for count in core.cycles.values())
    cells = [label, chosen, cycles, *(f"{area[k]:,}" for k in ("lut", "ff", "dsp", "bram"))]
    return "| " + " | ".join(cells + [f"FAILED: {fault}" for fault in faults]) + " |", not faults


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
