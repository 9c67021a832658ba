"""Run known-answer files through the simulated hardware."""

import argparse
from contextlib import closing
from pathlib import Path

from ..hdl import catalog
from ..platforms.manifest import describe
from ..platforms.tools import progress
from ..sim import Simulation
from ..sim.kat.check import applies, check_case
from ..sim.kat.files import read_answers
from ..sim.kat.hash_host import HashHost
from ..sim.kat.hashes import HASH_BLOCK, suits_block
from ..sim.sets import set_named, title
from ..sim.simulation import require_core
from .common import (
    add_design_arguments,
    add_engine_argument,
    add_parameter_set_argument,
    chosen_design,
    print_json,
)

__all__: list[str] = []


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_design_arguments(parser)
    parser.add_argument(
        "files",
        nargs="+",
        type=Path,
        metavar="FILE",
        help="a NIST .rsp file, other records of NAME = HEX lines, NewHope's exchanges of 2016, "
        "or ACVP JSON: an internalProjection, or a prompt and its results",
    )
    add_parameter_set_argument(parser, "read the files as for this one alone")
    add_engine_argument(parser)


def run(args: argparse.Namespace) -> int:
    design = chosen_design(args)
    is_block = design.name == HASH_BLOCK and args.parameter_set is None
    if not is_block:
        require_core(design)
    name = design.name if args.parameter_set is None else set_named(args.parameter_set, design.sets)
    answers = read_answers(args.files, catalog.find(name))
    if is_block:
        start, cases = HashHost, [f for f in answers.cases if suits_block(f.case)]
    else:
        start, cases = Simulation, [f for f in answers.cases if applies(f.case, design.operations)]

    failures, messages = [], []
    if cases:
        with closing(start(design, engine=args.engine)) as core:
            for n, found in enumerate(cases, start=1):
                progress.info("Running case %d of %d", n, len(cases))
                if wrong := check_case(core, found.case):
                    found.refuse_other_set()
                    line = found.lines.get(wrong.key, found.line)
                    place = f"{found.path}, line {line}, {found.noun} {found.number}"
                    messages.append(
                        f"FAILED {place}, {title(design, found.case.set or '', wrong.message)}"
                    )
                    failures.append(
                        {
                            "file": str(found.path),
                            "line": line,
                            "record": found.number,
                            "set": found.case.set,
                            "operation": found.case.operation,
                            "field": wrong.key,
                            "byte": wrong.offset,
                            "message": wrong.message,
                        }
                    )

    ran, records = len(cases), answers.records
    passed, left_out = ran - len(failures), len(answers.cases) + answers.foreign - ran
    if args.json:
        counts = {"records": records, "ran": ran, "passed": passed, "not_applicable": left_out}
        print_json(
            {**describe(design), **counts, "passed_over": answers.passed_over, "failures": failures}
        )
    else:
        print(design, *(f"Passed over {what}" for what in answers.passed_over), *messages, sep="\n")
        print(f"{records} records: {ran} cases ran, {passed} passed, {left_out} did not apply")
    return 0 if ran and not failures else 1
