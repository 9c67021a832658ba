"""A simulated core's two ports, word by word. Each engine supplies the clocking."""

import enum
import re
import struct
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from ...hdl import InputError
from ...hdl.masking.shared import DOMAIN_PREFIX
from ...hdl.stream.packet import FULL_KEEP, WORD_BYTES
from ...hdl.stream.probes import STEP_NUMBER
from ..host import ProtocolError

__all__: list[str] = []

#: Bits of a cycle's entry in :attr:`Link.stalls`.
STALL_INPUT, STALL_OUTPUT, STALL_ENTROPY = 1, 2, 4
_PORTS = ("aclk", "aresetn", "zeroize", "s_axis_t*", "m_axis_t*")
_OPTIONAL_PORTS = ("abort", "entropy_tdata", "entropy_tvalid", "entropy_tready")

#: What the engines check on the output port in every cycle.
VIOLATIONS = {
    1: "m_axis_tdata was not zero while m_axis_tvalid was low",
    2: "a stalled word changed",
}


class Pulse(enum.Enum):
    """The pins that end whatever a core is doing."""

    RESET = enum.auto()
    ZEROIZE = enum.auto()
    ABORT = enum.auto()


class Word(NamedTuple):
    data: int
    keep: int
    last: bool
    secret: bool = False


@dataclass(frozen=True)
class Waveform:
    """Holds the ports, the units' flags, the programs' steps, and whatever ``signals`` matches."""

    path: Path
    #: Shell-style patterns over names such as ``core.engine.matrix.walk.row``.
    signals: tuple[str, ...] = ()

    def select(self, names: Collection[str]) -> list[str]:
        chosen = {*find_probes(names).values(), *(pin for pin in _OPTIONAL_PORTS if pin in names)}
        chosen.update(name for name in names if name.endswith(f".{STEP_NUMBER}"))
        for pattern in (*_PORTS, *self.signals):
            matches = [name for name in names if fnmatchcase(name, pattern)]
            if not matches:
                raise InputError(
                    f"no signal matches {pattern!r}; try one like 'core.engine.matrix.walk.*'"
                )
            chosen.update(matches)
        return sorted(chosen, key=lambda name: name.split("."))


def find_probes(names: Collection[str]) -> dict[str, str]:
    """The full names of the units' probes, by short names such as ``matrix_busy``.

    In a masked core, a short name also says whose unit it is: ``share0.matrix_busy``.
    """
    pattern = rf"(?:.*\.(public\.|{DOMAIN_PREFIX}\d+\.))?.*?(\w+)_probe"
    matches = (re.fullmatch(pattern, name) for name in names)
    return {(match[1] or "") + match[2]: match[0] for match in matches if match}


def to_words(packet: bytes) -> list[Word]:
    parts = [packet[n : n + WORD_BYTES] for n in range(0, len(packet), WORD_BYTES)] or [b""]
    return [
        Word(int.from_bytes(part, "little"), (1 << len(part)) - 1, n == len(parts) - 1)
        for n, part in enumerate(parts)
    ]


def to_packet(words: Sequence[Word]) -> bytes:
    *body, end = words
    size = end.keep.bit_length()
    if any(word.keep != FULL_KEEP for word in body) or end.keep != (1 << size) - 1:
        raise ProtocolError("the core gave a bad m_axis_tkeep")
    if end.data >> (8 * size):
        raise ProtocolError("the core gave bytes beyond m_axis_tkeep")
    data = b"".join(word.data.to_bytes(WORD_BYTES, "little") for word in words)
    return data[: len(body) * WORD_BYTES + size]


class Link(ABC):
    """A transport to a simulated core. Time stands still between calls.

    ``taken`` and ``given`` log the handshakes since the latest ``send``, by cycle.
    """

    #: Cycles to wait for a packet: over twice the slowest operation of any core.
    patience = 40_000_000
    _FIRST_SLICE, _LONGEST_SLICE = 256, 100_000
    has_abort = False

    def __init__(self) -> None:
        self.cycle = 0
        #: One entry a cycle, repeating, that says which ports stall.
        self.stalls = bytes(1)
        self.pending: list[Word] = []
        #: The 32-bit words that are still to come on the entropy port.
        self.entropy: list[int] = []
        self.taken: list[int] = []
        self.given: list[tuple[int, Word]] = []
        self._unread, self._aborted = 0, False

    def offer_entropy(self, size: int, source: Callable[[int], bytes]) -> None:
        """Have ``size`` bytes ready on the entropy port."""
        if (lacking := size - 4 * len(self.entropy)) > 0:
            self.entropy += (word for (word,) in struct.iter_unpack("<I", source(lacking)))

    def send(self, packets: Sequence[bytes]) -> None:
        self.send_words([word for packet in packets for word in to_words(packet)])

    def send_words(self, words: Sequence[Word]) -> None:
        self._aborted = False
        self.pending += words
        self.taken, self.given, self._unread = [], self.given[self._unread :], 0

    def receive(self) -> bytes:
        # Each run copies the words that it could take, so a short wait gets a short run.
        deadline, cycles = self.cycle + self.patience, self._FIRST_SLICE
        while (end := self._end_of_packet()) is None or self._aborted:
            if self._aborted:
                raise ProtocolError("the core gave no packet: it was zeroized or reset")
            if self.cycle >= deadline:
                raise ProtocolError(f"the core gave no packet in {self.patience} cycles")
            self.run(min(cycles, deadline - self.cycle), until_packet=True)
            cycles = min(2 * cycles, self._LONGEST_SLICE)
        words, self._unread = [word for _, word in self.given[self._unread : end]], end
        return to_packet(words)

    def _end_of_packet(self) -> int | None:
        unread = range(self._unread, len(self.given))
        return next((n + 1 for n in unread if self.given[n][1].last), None)

    @property
    def cycles(self) -> int:
        return self.given[-1][0] - self.taken[0] + 1

    def run(self, cycles: int, *, until_packet: bool = False) -> None:
        """Clock the core, offering the pending words and logging what it gives."""
        before = len(self.taken)
        violation = self._run(cycles, until_packet, self.pending[:cycles])
        del self.pending[: len(self.taken) - before]
        if violation:
            raise ProtocolError(f"in cycle {self.cycle - 1}, {VIOLATIONS[violation]}")

    def reset(self) -> None:
        self._interrupt(Pulse.RESET, cycles=2)

    def zeroize(self) -> None:
        self._interrupt(Pulse.ZEROIZE)

    def abort(self) -> None:
        self._interrupt(Pulse.ABORT)

    def recover(self, again: bool) -> None:
        self._interrupt(Pulse.ABORT if self.has_abort else Pulse.ZEROIZE)

    def _interrupt(self, pin: Pulse, cycles: int = 1) -> None:
        self._aborted = True
        for _ in range(cycles):
            self._pulse(pin)
        self.pending, self.taken, self.given, self._unread = [], [], [], 0

    @abstractmethod
    def _run(self, cycles: int, until_packet: bool, words: list[Word]) -> int:
        """Add to ``taken``, ``given`` and ``cycle``. Returns a key of ``VIOLATIONS``, or 0."""

    @abstractmethod
    def _pulse(self, pin: Pulse) -> None:
        """One idle cycle with ``pin`` active."""

    @abstractmethod
    def probe_counts(self) -> dict[str, int]:
        """For each probe, such as ``matrix_busy``, the cycles so far in which it was high."""

    @abstractmethod
    def close(self) -> None:
        """Finish any waveform and free the simulator."""
