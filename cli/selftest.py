"""Run known answers on a board, and print cycles and operations a second."""

import argparse
import statistics
import time
from collections import defaultdict
from itertools import product

from ..hdl import InputError, Operation, Status
from ..hdl.options import MOST_SLOTS
from ..hdl.stream.protocol import SlotUse
from ..hdl.stream.slots import slot_operations
from ..platforms.tools import progress
from ..sim import CoreError, SerialCore
from ..sim.kat.check import cases_for, check_case
from ..sim.kat.records import model_record, record_faults
from ..sim.sets import sets_of, title
from ..sim.simulation import require_core
from .common import (
    add_baud_argument,
    add_design_arguments,
    add_parameter_set_argument,
    chosen_design,
    print_json,
    print_table,
)

__all__: list[str] = []


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_design_arguments(parser)
    add_parameter_set_argument(parser, "run only this one")
    parser.add_argument("--port", required=True, help="such as /dev/ttyUSB0, or COM3")
    add_baud_argument(parser)
    parser.add_argument("--records", type=int, default=1, metavar="N", help="1 to 100; default: 1")


def _empty_slot(core: SerialCore) -> int:
    """The first that holds no set's key, or 0. The test must cost nobody a key."""
    users = {op.set: op for op in slot_operations(core.operations) if op.slot is SlotUse.READS}

    def status(slot: int, op: Operation) -> Status:
        try:
            core.exchange(op.name, [bytes(f.size) for f in op.operands], set=op.set, slot=slot)
        except CoreError as error:
            return error.status
        return Status.DONE

    for slot in range(1, MOST_SLOTS + 1) if core.has_slots else ():
        statuses = {status(slot, op) for op in users.values()}
        if statuses == {Status.NOTHING_HELD}:
            return slot
        if Status.UNKNOWN_COMMAND in statuses:
            break
    return 0


def run(args: argparse.Namespace) -> int:
    design = chosen_design(args)
    if not 1 <= args.records <= 100:
        raise InputError("--records takes a number from 1 to 100")
    require_core(design)
    sets = sets_of(design, args.parameter_set)
    cycles, seconds = defaultdict(list), defaultdict(list)
    with SerialCore(design.name, args.port, baud=args.baud, masked=design.masked) as core:
        wanted = [op for entry in sets for op in design.sets[entry.name]]
        kept = [op for op in wanted if op in core.operations]
        failures = [fault for entry in sets for fault in record_faults(entry)]
        slot = _empty_slot(core)
        for entry, count in product(sets, range(args.records)):
            for case in cases_for(kept, model_record(entry, count).cases(entry), slot):
                name = title(design, entry.name, case.label)
                progress.info("Running %s of record %d", name, count)
                began = time.monotonic()
                if wrong := check_case(core, case):
                    failures.append(f"record {count}, {title(design, entry.name, wrong.message)}")
                    continue
                if case.status == Status.DONE:
                    seconds[name].append(time.monotonic() - began)
                    cycles[name].append(core.cycles[case.operation])
        if slot:
            core.erase_key(slot)
        elif not core.has_slots:
            core.zeroize()
    if not kept:
        failures.append("the board has none of these operations")

    means = {name: round(statistics.mean(counts)) for name, counts in cycles.items()}
    rates = {name: round(core.clock_hz / count, 1) for name, count in means.items()}
    linked = {name: round(1 / statistics.mean(times), 2) for name, times in seconds.items()}
    if args.json:
        report = {"core": design.name, "masked": design.masked}
        report |= {"clock_hz": core.clock_hz, "cycles": means}
        report |= {"per_second": rates, "per_second_with_link": linked}
        print_json(report | {"passed": not failures, "failures": failures})
    else:
        print(f"{design.label} [{design.standing}] on {args.port}, at {core.clock_hz / 1e6:g} MHz")
        rows = [(op, n, round(1000 * n / core.clock_hz, 3), linked[op]) for op, n in means.items()]
        print_table([("", "cycles", "ms", "operations/s, with the link"), *rows])
        if core.has_slots and not slot:
            print("Every slot holds a key, so none was tested.")
        print(*(f"FAILED {failure}" for failure in failures) if failures else ["Passed."], sep="\n")
    return 1 if failures else 0
