"""A fixed-against-random test: one set of traces, and a second to confirm any hit."""

import os
import threading
import time
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np

from ...hdl import Design, InputError
from ...hdl.errors import require_choice
from ...platforms.tools import SECONDS_BETWEEN_REPORTS, progress
from .machine import LANES, SecretSteers
from .netlist import Netlist, load_netlist
from .recorder import Recorder
from .schedule import make_schedule
from .subjects import BlockSubject, CoreSubject, Subject
from .traces import TraceFile, saving
from .welch import Moments, threshold

__all__ = ["Leak", "LeakageReport", "measure_leakage"]

DEFAULT_TARGET = "xc7"
TRACE_COUNTS = range(200, 10**9 + 1)
#: The unit that is the sum of all the others.
WHOLE = "whole"


@dataclass(frozen=True)
class Leak:
    """A unit's strongest point that is over the threshold in both sets, and how many it has."""

    unit: str
    cycle: int
    t: float
    points: int


@dataclass(frozen=True, eq=False)
class LeakageReport:
    traces: int
    units: list[str]
    #: The first set's, by ``[cycle, unit]``. Cycle 0 takes the first word.
    t: np.ndarray
    threshold: float
    #: The points over the threshold in the first set.
    hits: int
    leaks: list[Leak]


class Campaign:
    def __init__(self, subject: Subject, netlist: Netlist, *, jobs: int | None = None) -> None:
        self._subject, self._netlist = subject, netlist
        self._schedule = make_schedule(netlist, subject.unit_of)
        self._jobs = jobs or os.cpu_count() or 1
        self._summed = len(self._schedule.units) > 1
        self.units = self._schedule.units + [WHOLE] * self._summed

    def run(
        self, traces: int, order: int, seed: int, file: TraceFile | None = None
    ) -> LeakageReport:
        t = self._measure(traces, order, (seed, 0), file)
        limit = threshold(t.size)
        hits, leaks = np.abs(t) > limit, []
        if hits.any():
            progress.info("Confirming %d points on a second set", hits.sum())
            again = self._measure(traces, order, (seed, 1), None)
            confirmed = hits & (again * np.sign(t) > threshold(int(hits.sum())))
            for unit in np.flatnonzero(confirmed.any(axis=0)):
                cycle = int(np.where(confirmed[:, unit], np.abs(t[:, unit]), 0).argmax())
                points = int(confirmed[:, unit].sum())
                leaks.append(Leak(self.units[unit], cycle, float(t[cycle, unit]), points))
        return LeakageReport(traces, self.units, t, limit, int(hits.sum()), leaks)

    def _measure(
        self, traces: int, order: int, seed: tuple[int, int], file: TraceFile | None
    ) -> np.ndarray:
        moments, stop, done = Moments(order), threading.Event(), []
        batches = range(0, traces, LANES)

        def work(firsts: range) -> None:
            recorder = Recorder(self._subject, self._netlist, self._schedule)
            for first in firsts:
                try:
                    for cycle, toggles in recorder.record(np.random.default_rng([*seed, first])):
                        if stop.is_set():
                            return
                        samples = self._samples(toggles[..., : traces - first])
                        moments.add(cycle, samples)
                        if file:
                            file.add(first, cycle, samples)
                except SecretSteers as error:
                    raise SecretSteers(
                        error.unit, f"{error.what} in cycle {recorder.cycle}"
                    ) from None
                done.append(min(LANES, traces - first))

        jobs, began = min(self._jobs, len(batches)), time.monotonic()
        with ThreadPoolExecutor(jobs) as pool:
            try:
                running = {pool.submit(work, batches[n::jobs]) for n in range(jobs)}
                while running:
                    ended, running = wait(running, SECONDS_BETWEEN_REPORTS, FIRST_EXCEPTION)
                    for future in ended:
                        future.result()
                    progress.info(
                        "%d of %d traces in %d s", sum(done), traces, time.monotonic() - began
                    )
            finally:
                stop.set()
        return moments.t()

    def _samples(self, toggles: np.ndarray) -> np.ndarray:
        if not self._summed:
            return toggles
        return np.concatenate(
            [toggles, toggles.sum(axis=1, keepdims=True, dtype=np.uint32)], axis=1
        )


def require_masked(design: Design) -> None:
    if not design.masked:
        advice = "add --masked" if design.operations else "choose a block whose name starts masked-"
        raise InputError(f"{design.name} is not masked, so it leaks; {advice}")


def target_for(design: Design, target: str | None) -> str | None:
    """What ``design`` is synthesized for before a test. A core is not synthesized."""
    return None if design.operations else target or DEFAULT_TARGET


def measure_leakage(
    design: Design,
    traces: int,
    *,
    order: int = 1,
    masks_off: bool = False,
    target: str | None = None,
    seed: int = 0,
    jobs: int | None = None,
    save: str | PathLike[str] | None = None,
) -> LeakageReport:
    """Test a masked core as it is emitted, or a masked block as synthesized for ``target``.

    Raises :class:`SecretSteers` if a handshake or a RAM's address differs between traces.
    """
    require_masked(design)
    require_choice("traces", traces, TRACE_COUNTS)
    require_choice("the order", order, (1, 2))
    require_choice("the seed", seed, range(1 << 62))
    if jobs is not None:
        require_choice("jobs", jobs, range(1, 1025))
    if design.operations and target:
        raise InputError("a core is tested as it is emitted; only a block takes a target")
    with saving(None if save is None else Path(save), traces) as file:
        subject = (CoreSubject if design.operations else BlockSubject)(design, masks_off=masks_off)
        netlist = load_netlist(subject.verilog, target_for(design, target))
        return Campaign(subject, netlist, jobs=jobs).run(traces, order, seed, file)
