"""A fixed-against-random test: one set of traces, and a second to confirm any hit."""

import os
import threading
import time
from abc import ABC, abstractmethod
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait

import numpy as np

from ...platforms.tools import SECONDS_BETWEEN_REPORTS, progress
from .circuit import Circuit
from .findings import Leak, LeakageReport, NetFigures
from .machine import LANES, SecretSteers, load_library
from .netlist import Netlist
from .recorder import Recorder
from .schedule import make_schedule
from .subjects import Subject
from .survey import survey
from .traces import TraceFile
from .welch import Moments, threshold
from .wiring import wiring_faults

__all__: list[str] = []

#: The unit that is the sum of all the others.
WHOLE = "whole"


class Campaign(ABC):
    """Judges sets of traces. A subclass says where they are made."""

    units: list[str]

    def run(self, traces: int, order: int, seed: int) -> LeakageReport:
        t = self.measure(_batches(traces), order, (seed, 0)).t()
        limit = threshold(t.size)
        hits, leaks = np.abs(t) > limit, []
        if hits.any():
            progress.info("Confirming %d points on a second set", hits.sum())
            again = self.measure(_batches(traces), order, (seed, 1)).t()
            confirmed = hits & (again * np.sign(t) > threshold(int(hits.sum())))
            for unit in np.flatnonzero(confirmed.any(axis=0)):
                cycle = int(np.where(confirmed[:, unit], np.abs(t[:, unit]), 0).argmax())
                points = int(confirmed[:, unit].sum())
                leaks.append(Leak(self.units[unit], cycle, float(t[cycle, unit]), points))
        nets = None
        if order == 1:
            progress.info("Testing each net, and the wiring")
            nets, found = self.audit(traces, seed)
            leaks += found
        return LeakageReport(traces, self.units, t, limit, int(hits.sum()), leaks, nets)

    @abstractmethod
    def audit(self, traces: int, seed: int) -> tuple[NetFigures, list[Leak]]:
        """Find what a unit's sum hides: single nets that leak, and faults in the wiring."""

    @abstractmethod
    def measure(self, batches: range, order: int, seed: tuple[int, int]) -> Moments:
        """``batches`` has each batch's first trace, and stops at the number in the whole set."""


def _batches(traces: int) -> range:
    return range(0, traces, LANES)


def deal(batches: range, jobs: int) -> list[range]:
    """Up to ``jobs`` hands, each of which keeps the set's ``stop``."""
    firsts = batches[:jobs]
    return [range(first, batches.stop, batches.step * len(firsts)) for first in firsts]


class LocalCampaign(Campaign):
    """Makes traces in ``jobs`` threads, and puts the first set in any ``file``."""

    def __init__(
        self,
        subject: Subject,
        netlist: Netlist,
        *,
        jobs: int | None = None,
        file: TraceFile | None = None,
    ) -> None:
        self._subject, self._netlist, self._file = subject, netlist, file
        self._schedule = make_schedule(netlist, subject.unit_of)
        load_library()  # now, since an interrupt would not reach a compiler that a thread started
        self._jobs = jobs or os.cpu_count() or 1
        self._summed = len(self._schedule.units) > 1
        self.units = self._schedule.units + [WHOLE] * self._summed

    def audit(self, traces: int, seed: int) -> tuple[NetFigures, list[Leak]]:
        design = self._subject, self._netlist, self._schedule
        circuit = Circuit(*design)
        seen = survey(*design, circuit, traces, seed)
        # With no masks to follow, every gadget would be a fault.
        faults = [] if self._subject.masks_off else wiring_faults(circuit, seen.activity)
        return seen.figures, seen.leaks + faults

    def measure(self, batches: range, order: int, seed: tuple[int, int]) -> Moments:
        moments, stop, done = Moments(order), threading.Event(), []
        traces, file, self._file = batches.stop, self._file, None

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

        hands, began = deal(batches, self._jobs), time.monotonic()
        with ThreadPoolExecutor(len(hands)) as pool:
            try:
                running = {pool.submit(work, hand) for hand in hands}
                while running:
                    ended, running = wait(running, SECONDS_BETWEEN_REPORTS, FIRST_EXCEPTION)
                    for future in ended:
                        future.result()
                    progress.info(
                        "%d of %d traces in %d s", sum(done), traces, time.monotonic() - began
                    )
            finally:
                stop.set()
        return moments

    def _samples(self, toggles: np.ndarray) -> np.ndarray:
        if not self._summed:
            return toggles
        return np.concatenate(
            [toggles, toggles.sum(axis=1, keepdims=True, dtype=np.uint32)], axis=1
        )
