"""Run each operation in simulation, check it, and print its cycles."""

import argparse
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..hdl import Design, InputError
from ..hdl.entry import Entry
from ..platforms.manifest import describe
from ..sim import Simulation
from ..sim.engines import DEFAULT_ENGINE
from ..sim.kat.check import check_record
from ..sim.kat.digests import DESIGNERS_DIGESTS, PUBLISHED_DIGESTS, UNOFFICIAL_DIGESTS
from ..sim.kat.records import model_record, record_faults
from ..sim.serial.server import serve
from ..sim.sets import sets_of, title
from ..sim.simulation import require_core
from .common import (
    add_design_arguments,
    add_engine_argument,
    add_parameter_set_argument,
    chosen_design,
    core_arguments,
    print_json,
    print_table,
)

__all__: list[str] = []

_SOURCES = {
    "NIST's": PUBLISHED_DIGESTS,
    "the designers'": DESIGNERS_DIGESTS,
    "the non-standard variant's": UNOFFICIAL_DIGESTS,
}


@dataclass
class _Outcome:
    cycles: dict[str, int] = field(default_factory=dict)
    profile: dict[str, dict[str, dict[str, int]]] = field(default_factory=dict)
    failures: list[str] = field(default_factory=list)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_design_arguments(parser)
    add_parameter_set_argument(parser, "run only this one")
    add_engine_argument(parser)
    parser.add_argument(
        "--profile", action="store_true", help="show each unit's busy and stalled cycles"
    )
    parser.add_argument(
        "--vcd", type=Path, metavar="FILE", help="write a waveform of the ports and units"
    )
    parser.add_argument(
        "--vcd-signals",
        action="append",
        default=[],
        metavar="PATTERN",
        help="add signals to the waveform, such as 'core.engine.matrix.walk.*'",
    )
    parser.add_argument(
        "--serve", action="store_true", help="be a board on a pseudo-terminal, until interrupted"
    )


def _serve(args: argparse.Namespace, design: Design) -> int:
    if args.vcd or args.profile or args.parameter_set or args.engine != DEFAULT_ENGINE:
        raise InputError(
            "--serve cannot go with --vcd, --profile, --parameter-set or another --engine"
        )

    def announce(port: str) -> None:
        if args.json:
            print(json.dumps({**describe(design), "port": port}), flush=True)
        else:
            selftest = f"pqhdl selftest {core_arguments(design)} --port {port}"
            print(f"{design} is on {port}\nTry: {selftest}", flush=True)

    serve(design, announce)


def run(args: argparse.Namespace) -> int:
    design = chosen_design(args)
    if args.serve:
        return _serve(args, design)
    if args.vcd_signals and not args.vcd:
        raise InputError("--vcd-signals needs --vcd FILE")
    require_core(design)
    sets = sets_of(design, args.parameter_set)
    with Simulation(design, engine=args.engine, vcd=args.vcd, vcd_signals=args.vcd_signals) as core:
        outcome = _check(core, sets)

    if args.json:
        report = {**describe(design), "engine": args.engine, "cycles": outcome.cycles}
        report |= {"passed": not outcome.failures, "failures": outcome.failures}
        print_json(report | ({"profile": outcome.profile} if args.profile else {}))
    else:
        print(design)
        _print(args, sets, outcome)
    return 1 if outcome.failures else 0


def _check(core: Simulation, sets: Sequence[Entry]) -> _Outcome:
    design, outcome = core.design, _Outcome()
    for entry in sets:
        faults = []
        for case, wrong in check_record(core, design, model_record(entry), entry.name):
            faults += [wrong.message] if wrong else []
            # An operation that the core refused has no figures, least of all another set's.
            if case.operation in core.cycles:
                name = title(design, entry.name, case.label)
                outcome.cycles[name] = core.cycles.pop(case.operation)
                outcome.profile[name] = core.profile[case.operation]
        outcome.failures += [title(design, entry.name, f) for f in faults + record_faults(entry)]
    return outcome


def _print(args: argparse.Namespace, sets: Sequence[Entry], outcome: _Outcome) -> None:
    print_table([(name, cycles, "cycles") for name, cycles in outcome.cycles.items()])
    for name, units in outcome.profile.items() if args.profile else ():
        rows = [
            (
                unit,
                n["busy"],
                n["stalled"],
                f"{(n['busy'] - n['stalled']) / outcome.cycles[name]:4.0%}",
            )
            for unit, n in units.items()
        ]
        print()
        print_table([(name, "busy", "stalled", "working"), *rows])
    for failure in outcome.failures:
        print(f"FAILED {failure}")
    if not outcome.failures:
        names = {entry.name for entry in sets}
        sources = (source for source, digests in _SOURCES.items() if names & digests.keys())
        known = "".join(f" and {source} first known answer" for source in sources)
        print(f"Passed: the hardware matches the model{known}.")
    if args.vcd:
        print(f"Waveform: {args.vcd}")
