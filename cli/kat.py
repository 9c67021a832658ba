"""Run known-answer files through the simulated hardware."""

import argparse
from pathlib import Path

from ..hdl import catalog
from ..platforms.export import describe
from ..platforms.tools import progress
from ..sim import Simulation
from ..sim.kat.check import check_record
from ..sim.kat.rsp import read_rsp, refuse_other_set
from ..sim.simulation import require_core
from .common import add_design_arguments, add_engine_argument, chosen_design, print_json

__all__: list[str] = []


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_design_arguments(parser)
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help="a NIST .rsp file")
    add_engine_argument(parser)


def run(args: argparse.Namespace) -> int:
    design = chosen_design(args)
    require_core(design)
    entry = catalog.find(design.name)
    records = [record for path in args.files for record in read_rsp(path, entry)]

    failures = []
    if records:
        with Simulation(design, engine=args.engine) as core:
            for n, record in enumerate(records, start=1):
                progress.info("Running record %d of %d", n, len(records))
                for operation, wrong in check_record(core, design, record):
                    if wrong:
                        refuse_other_set(entry, record)
                        failures.append(
                            {
                                "file": str(record.path),
                                "line": record.lines[wrong.key],
                                "record": record.count,
                                "operation": operation,
                                "field": wrong.key,
                                "byte": wrong.offset,
                                "message": wrong.message,
                            }
                        )

    # A case is one operation of one record.
    ran = len(records) * len(design.operations)
    passed, left_out = ran - len(failures), len(records) * len(entry.operations) - ran
    if args.json:
        counts = {"records": len(records), "ran": ran, "passed": passed, "not_applicable": left_out}
        print_json({**describe(design), **counts, "failures": failures})
    else:
        print(design)
        for failure in failures:
            print("FAILED {file}, line {line}, record {record}, {message}".format(**failure))
        print(f"{len(records)} records: {ran} cases ran, {passed} passed, {left_out} did not apply")
    return 0 if ran and not failures else 1
