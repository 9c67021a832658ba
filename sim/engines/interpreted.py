"""The engine that needs no compiler: Amaranth's own simulator, on the Amaranth source."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any, TypeVar

from amaranth import Cat, Signal
from amaranth.sim import Simulator
from vcd import VCDWriter

from ...hdl import Design
from ...hdl.bus.pins import Pins
from ...platforms.tools import progress
from .link import (
    STALL_ENTROPY,
    STALL_INPUT,
    STALL_OUTPUT,
    Link,
    Pulse,
    Waveform,
    Word,
    find_probes,
)

__all__: list[str] = []

_CYCLES_BETWEEN_REPORTS = 20_000
_Result = TypeVar("_Result")


def _named_signals(simulator: Any, pins: Pins) -> dict[str, Signal]:
    names = {name: getattr(pins, name) for name in pins.signature.members}
    # Amaranth has no public way to list a design's signals. Its version is pinned.
    for info in simulator._design.fragments.values():
        for signal, name in info.signal_names.items():
            if len(signal):
                names.setdefault(".".join((*info.name[1:], name)), signal)
    return names


class InterpretedLink(Link):
    _context: Any

    def __init__(self, design: Design, waveform: Waveform | None = None) -> None:
        super().__init__()
        progress.info("Elaborating %s", design)
        self._pins: Any = Pins(design.create())
        simulator = Simulator(self._pins)
        signals = _named_signals(simulator, self._pins)
        probes, self.has_abort = find_probes(signals), "abort" in signals
        self._probes = Cat(signals[name] for name in probes.values())
        self._counts = dict.fromkeys(probes, 0)
        self._offering, self._offering_entropy, self._stalled_word = False, False, None

        self._files = ExitStack()
        self._traces: list[tuple[Any, Signal]] = []
        if waveform:
            traced = waveform.select(signals)
            file = self._files.enter_context(waveform.path.open("w", encoding="ascii"))
            self._vcd = VCDWriter(file, timescale="1 ns")
            self._files.callback(self._vcd.close)
            for name in traced:
                *scope, leaf = name.split(".")
                variable = self._vcd.register_var(("top", *scope), leaf, "wire", len(signals[name]))
                self._traces.append((variable, signals[name]))

        self._thread, self._stopping = self._files.enter_context(ThreadPoolExecutor(1)), False

        # The testbench only lends its context: `get` and `set` settle the design by themselves,
        # and the clock is just another pin.
        async def lend_context(context: Any) -> None:
            self._context = context

        simulator.add_testbench(lend_context)
        simulator.run()

    def _aside(self, work: Callable[[], _Result]) -> _Result:
        """An interrupt inside Amaranth's simulator would leave a change half made, for good.

        So it runs in a thread, which an interrupt stops at the end of a cycle.
        """
        self._stopping = True
        self._thread.submit(int).result()
        self._stopping = False
        try:
            return self._thread.submit(work).result()
        finally:
            self._stopping = True

    def _drive(self, **values: int) -> None:
        """Those of the pins that the core has."""
        values = {name: v for name, v in values.items() if name in self._pins.signature.members}
        pins = [getattr(self._pins, name) for name in values]
        packed, shift = 0, 0
        for pin, value in zip(pins, values.values(), strict=True):
            packed, shift = packed | value << shift, shift + len(pin)
        self._context.set(Cat(pins), packed)
        self._sample(10 * self.cycle + 5)

    def _edge(self) -> None:
        self._context.set(self._pins.aclk, 1)
        self.cycle += 1
        self._sample(10 * self.cycle)
        if self.cycle % _CYCLES_BETWEEN_REPORTS == 0:
            progress.info("Simulating: cycle %d", self.cycle)

    def _sample(self, time: int) -> None:
        for variable, signal in self._traces:
            self._vcd.change(variable, time, self._context.get(signal) % (1 << len(signal)))

    def _run(self, cycles: int, until_packet: bool, words: list[Word]) -> int:
        return self._aside(lambda: self._clock(cycles, until_packet, words))

    def _clock(self, cycles: int, until_packet: bool, pending: list[Word]) -> int:
        pins, get = self._pins, self._context.get
        output = (pins.m_axis_tdata, pins.m_axis_tkeep, pins.m_axis_tlast, pins.m_axis_tuser)
        taken = 0
        for _ in range(cycles):
            stall = self.stalls[self.cycle % len(self.stalls)]
            self._offering = taken < len(pending) and (self._offering or not stall & STALL_INPUT)
            offer = pending[taken] if self._offering else Word(0, 0, False)
            accepting = not stall & STALL_OUTPUT
            self._offering_entropy = bool(self.entropy) and (
                self._offering_entropy or not stall & STALL_ENTROPY
            )
            self._drive(
                aclk=0,
                aresetn=1,
                zeroize=0,
                abort=0,
                entropy_tvalid=self._offering_entropy,
                entropy_tdata=self.entropy[0] if self._offering_entropy else 0,
                s_axis_tvalid=self._offering,
                s_axis_tdata=offer.data,
                s_axis_tkeep=offer.keep,
                s_axis_tlast=offer.last,
                m_axis_tready=accepting,
            )
            if self._offering and get(pins.s_axis_tready):
                self.taken.append(self.cycle)
                self._offering, taken = False, taken + 1
            if self._offering_entropy and get(pins.entropy_tready):
                self._offering_entropy = False
                del self.entropy[0]
            data, keep, last, secret = map(get, output)
            word = Word(data, keep, bool(last), bool(secret)) if get(pins.m_axis_tvalid) else None
            violation = (
                1 if data and not word else 2 if self._stalled_word not in (None, word) else 0
            )
            self._stalled_word = None if accepting else word
            if word and accepting:
                self.given.append((self.cycle, word))
            high = get(self._probes)
            for n, name in enumerate(self._counts):
                self._counts[name] += high >> n & 1
            self._edge()
            if violation or self._stopping or (until_packet and word and accepting and word.last):
                return violation
        return 0

    def _pulse(self, pin: Pulse) -> None:
        self._aside(lambda: self._hold(pin))

    def _hold(self, pin: Pulse) -> None:
        self._offering, self._offering_entropy, self._stalled_word = False, False, None
        reset, zeroize, abort = (pin is each for each in Pulse)
        idle = dict.fromkeys(("aclk", "s_axis_tvalid", "m_axis_tready", "entropy_tvalid"), 0)
        self._drive(aresetn=not reset, zeroize=zeroize, abort=abort, **idle)
        self._edge()

    def probe_counts(self) -> dict[str, int]:
        return dict(self._counts)

    def close(self) -> None:
        self._files.close()
