"""Time firmware on a RISC-V processor's RTL, with each tier of hardware beside it."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from ..figures.bench import QUICK_SCHEMES, QUICK_TIERS, bench_plan, read_bench, reusing, run_bench
from ..figures.bench_tables import work_of
from ..figures.seals import Row
from ..hdl import InputError
from ..platforms.firmware.program import scheme_named
from ..platforms.firmware.scheme import TIERS
from ..platforms.workers import open_workers
from ..sim.riscv.processors import PROCESSORS
from .common import add_worker_arguments, print_json, print_table

__all__: list[str] = []


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("schemes", nargs="*", metavar="SCHEME", help="only these; default: a size of each")
    add("--cpu", action="append", choices=list(PROCESSORS), type=str.lower, help="only this one")
    add("--tier", action="append", choices=TIERS, type=str.lower, help="only this, and software")
    add("--quick", action="store_true", help="ML-KEM-768 and SNEIK, up to the tier instructions")
    add("--no-area", action="store_true", help="leave out synthesis")
    add("--reuse", type=Path, metavar="FILE", help="keep an earlier run's rows that still hold")
    add_worker_arguments(parser)


def run(args: argparse.Namespace) -> int:
    if args.quick and (args.schemes or args.tier):
        raise InputError("--quick has its own schemes and tiers; leave it out to choose others")
    schemes = QUICK_SCHEMES if args.quick else list(map(scheme_named, args.schemes))
    tiers = QUICK_TIERS if args.quick else args.tier or ()
    plan = bench_plan(schemes, args.cpu or (), tiers, area=not args.no_area)
    if missing := sorted(set(tiers) - {job.firmware.tier for job in plan}):
        every = bench_plan(schemes, args.cpu or (), (), area=False)
        known = dict.fromkeys(job.firmware.tier for job in every)
        raise InputError(
            f"no chosen scheme has the tier {missing[0]}; choose from {', '.join(known)}"
        )
    if args.reuse:
        plan = reusing(plan, read_bench(args.reuse))
    with open_workers(args.jobs, args.scheduler) as workers:
        bench = run_bench(plan, workers)

    if args.json:
        print_json(bench)
    else:
        for cpu in PROCESSORS:
            _print(cpu, [row for row in bench["rows"] if row["cpu"] == cpu])
        for failure in bench["failures"]:
            print(f"FAILED {failure}")
    return 1 if bench["failures"] else 0


def _print(cpu: str, rows: Sequence[Row]) -> None:
    if not rows:
        return
    bare = rows[0]["cpu_lut"]
    print(f"{cpu}, {bare:,} LUT" if bare else cpu)
    titles = ("scheme", "operation", "tier", "cycles", "a byte", "speed-up", "code", "stack")
    schemes = list(dict.fromkeys(row["scheme"] for row in rows))
    operations = list(dict.fromkeys(map(work_of, rows)))
    ordered = sorted(rows, key=lambda r: (schemes.index(r["scheme"]), operations.index(work_of(r))))
    lines = [
        (
            row["scheme"] + f" [{row['standing']}]" * (row["standing"] != "standard"),
            work_of(row),
            row["tier"] + ", masked" * (row["masked"] and row["tier"] != "masked"),
            row["cycles"],
            row["cycles_per_byte"] or "",
            row["speed_up"] or "",
            row["code_bytes"],
            row["stack_bytes"],
            *([row["added_lut"], round(100 * row["added_lut"] / bare)] if bare else []),
        )
        for row in ordered
    ]
    print_table([(*titles, *(["added LUT", "%"] if bare else [])), *lines])
