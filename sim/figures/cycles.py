"""Cycles and toggles, from runs whose answers are checked."""

import random
from collections import Counter
from contextlib import closing
from typing import Any

from amaranth.sim import Simulator

from ...hdl import Design, catalog
from ...platforms import tools
from ...platforms.files import cached_json
from ...platforms.verilog import emit
from ..engines.compiled import CompiledLink
from ..engines.compiler import HARNESS
from ..host import Host, command_packet
from ..kat.check import check_record
from ..kat.records import Record, model_record, record_faults
from ..models.drbg import MESSAGE_STEP
from ..models.ntt import intt, ntt

__all__: list[str] = []

#: Where rejection sampling varies the cycles, they are the mean of this many cases.
CASES = 20


class WrongAnswer(RuntimeError):
    """A design did not give its known answer, so its cycles mean nothing."""


def core_cycles(design: Design) -> dict[str, Any]:
    """``cycles`` and ``toggles`` by operation, and the ``cases`` that they are the mean of."""
    entry = catalog.find(design.name)
    if faults := record_faults(entry):
        raise WrongAnswer(faults[0])
    records = [
        model_record(entry, n, message_bytes=MESSAGE_STEP)
        for n in range(CASES if entry.cycles_vary else 1)
    ]
    inputs = [emit(design).text, HARNESS.read_text(encoding="utf-8"), tools.version("yosys")]
    inputs += [record.digest() for record in records]
    return cached_json("cycles", inputs, lambda: _run(design, records))


def _run(design: Design, records: list[Record]) -> dict[str, Any]:
    cycles, toggles = Counter[str](), Counter[str]()
    with closing(CompiledLink(design)) as link:
        link.reset()
        host = Host(link, design.operations)
        link.send([command_packet(0, 0)])  # no operation, refused once the wipe is over
        link.receive()
        link.count_toggles()
        for record in records:
            before = link.toggles
            for operation, mismatch in check_record(host, design, record):
                if mismatch:
                    raise WrongAnswer(f"record {record.count}: {mismatch.message}")
                cycles[operation] += host.cycles[operation]
                toggles[operation] += link.toggles - before
                before = link.toggles
    cycles, toggles = (
        {name: round(total / len(records)) for name, total in totals.items()}
        for totals in (cycles, toggles)
    )
    return {"cycles": cycles, "toggles": toggles, "cases": len(records)}


def transform_cycles(design: Design) -> dict[str, Any]:
    """The ``ntt`` block's ``latency`` and ``interval``, each in its slower direction."""
    runs = [_transform_twice(design, inverse) for inverse in (False, True)]
    latency, interval = map(max, zip(*runs, strict=True))
    return {"cycles": {"latency": latency, "interval": interval}}


def _transform_twice(design: Design, inverse: bool) -> tuple[int, int]:
    dut: Any = design.create()
    n, q, root, lanes = (int(design.options[name]) for name in ("n", "q", "root", "lanes"))
    f, beats = random.Random(0).choices(range(q), k=n), n // lanes
    taken: list[int] = []
    given: list[int] = []
    result: list[int] = []

    async def bench(ctx: Any) -> None:
        ctx.set(dut.o.ready, 1)
        for cycle in range(100 * n):
            start = len(taken) % beats * lanes
            ctx.set(dut.i.valid, len(taken) < 2 * beats)
            ctx.set(dut.i.payload, {"data": f[start : start + lanes], "inverse": inverse})
            ports = dut.i.valid & dut.i.ready, dut.o.valid, dut.o.payload
            *_, takes, gives, beat = await ctx.tick().sample(*ports)
            taken.extend([cycle] * takes)
            given.extend([cycle] * gives)
            result.extend(list(beat) * gives)
            if len(given) == 2 * beats:
                break

    simulator = Simulator(dut)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
    function = intt if inverse else ntt
    if result != 2 * function(f, q=q, root=root):
        raise WrongAnswer(f"{function.__name__} differs from the model")
    return given[beats - 1] - taken[0] + 1, given[beats] - given[0]
