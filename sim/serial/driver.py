"""The host driver over a serial port."""

import os
import secrets
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import serial

from ...hdl import InputError, catalog
from ...hdl.bus.frames import CELL_BYTES, DEFAULT_BAUD, IDLE_BITS, MESSAGE_ROOM, most_cells
from ...hdl.bus.registers import core_id
from ...hdl.errors import require_choice
from ...hdl.options import ENTROPY, MOST_SLOTS
from ...hdl.stream.slots import LOAD_CODE
from ..host import Host, ProtocolError
from ..simulation import require_core
from .framing import NONCE_BYTES, LinkError, Reply, cells, frame, read_reply

__all__ = ["SerialCore"]

_ATTEMPTS = 4
#: Seconds to wait for the rest of a reply that has begun, and for the answer to a greeting.
_GAP = 2.0
#: The port's own time-out, of which every wait is a multiple. It is set only once: pyserial applies
#: all of a port's settings again for each change, which on Windows spoils bytes on their way.
_POLL = 0.05


class SerialLine:
    """A transport. After any failure, its next exchange first gets back in step."""

    def __init__(self, port: Any, timeout: float, room: int) -> None:
        self._port, self._timeout = port, timeout
        #: The cells that the board's buffer holds, with the header.
        self.room = room
        self._in_step, self._packets = False, list[bytes]()
        self.cycles, self.has_slots = 0, False

    def send(self, packets: Sequence[bytes]) -> None:
        self._packets = []
        reply = self.exchange(packets)
        self._packets, self.cycles = reply.packets, reply.cycles

    def receive(self) -> bytes:
        if not self._packets:
            raise ProtocolError("the core gave too few packets")
        return self._packets.pop(0)

    def recover(self, again: bool) -> None:
        # A core with slots holds no work, and a greeting aborts any that is unfinished.
        if not (again or self.has_slots):
            self.exchange(zeroize=True)

    def exchange(self, packets: Sequence[bytes] = (), *, zeroize: bool = False) -> Reply:
        if not self._port.is_open:
            raise InputError("this serial port is closed")
        if not self._in_step:
            self.greet()
        contents, step, cycles, reply = cells(packets), self.room - 1, 0, None
        for start in range(0, len(contents) or 1, step):
            marks = {"resume": start > 0, "pause": start + step < len(contents), "zeroize": zeroize}
            reply = self._ask(contents[start : start + step], self._timeout, **marks)
            cycles += reply.cycles
        assert reply
        return replace(reply, cycles=cycles)

    def greet(self) -> Reply:
        """Wait for silence, which ends any frame at both ends, then ask who is there."""
        for _ in range(_ATTEMPTS - 1):
            try:
                return self._greet_once()
            except LinkError:
                continue
        try:
            return self._greet_once()
        except LinkError as error:
            hint = "is the board loaded, and the baud rate right?"
            raise LinkError(f"no good answer on {self._port.port}: {error}; {hint}") from None

    def _greet_once(self) -> Reply:
        deadline = time.monotonic() + self._timeout
        while self._read(4096, 0.05 + 1.5 * IDLE_BITS / self._port.baudrate):
            if time.monotonic() > deadline:
                raise LinkError("the line never falls silent")
        return self._ask((), _GAP)

    def _ask(self, contents: Sequence[bytes], timeout: float, **marks: bool) -> Reply:
        nonce = secrets.token_bytes(NONCE_BYTES)
        request = frame(nonce, contents, **marks)
        self._in_step, wait = False, timeout + 10 * len(request) / self._port.baudrate
        try:
            self._port.write(request)
        except serial.SerialException as error:
            raise LinkError(f"cannot write to {self._port.port}: {error}") from None

        def read(size: int) -> bytes:
            nonlocal wait
            if len(received := self._read(size, wait)) < size:
                raise LinkError(
                    "the reply was cut short" if wait == _GAP and contents else "no reply came"
                )
            wait = _GAP
            return received

        reply = read_reply(read)
        if reply.nonce != nonce:
            raise LinkError("the reply was to an earlier request")
        # If the next part never goes, a greeting wipes the core that waits for it.
        self._in_step = not marks.get("pause")
        return reply

    def _read(self, size: int, seconds: float) -> bytes:
        received, polls = b"", seconds / _POLL
        try:
            while len(received) < size and polls > 0:
                received += self._port.read(size - len(received))
                polls -= 1
            return received
        except serial.SerialException as error:
            raise LinkError(f"cannot read from {self._port.port}: {error}") from None


def _label_of(core: int) -> str:
    entries = (
        e for entry in (*catalog.CORES, *catalog.joined_cores()) for e in (entry, entry.masked) if e
    )
    return next((entry.label for entry in entries if core_id(entry.label) == core), "another core")


class SerialCore(Host):
    """The core ``name`` on a board, or behind ``sim --serve``. Its calls are a simulation's.

    A call raises :class:`LinkError` if bytes were lost or damaged, or if no reply begins within
    ``timeout`` seconds; it may then be made again. ``clock_hz`` is the board's clock rate.
    With ``entropy="port"``, coins that are left out come from the chip's own generator.
    """

    def __init__(
        self,
        name: str,
        port: str | os.PathLike[str],
        *,
        set: str | None = None,
        baud: int = DEFAULT_BAUD,
        timeout: float = 120,
        masked: bool = False,
        entropy: str = "host",
    ) -> None:
        require_choice(ENTROPY.name, entropy, ENTROPY.choices)
        design = catalog.design(name, masked=masked)
        require_core(design)
        if baud <= 0 or not timeout > 0:
            raise InputError("the baud rate and the timeout must be above zero")
        room = most_cells(design.operations)
        writing = timeout + 10 * CELL_BYTES * room / baud
        try:
            self._port = serial.Serial(
                os.fspath(port), baud, timeout=_POLL, write_timeout=writing, exclusive=True
            )
        except (serial.SerialException, ValueError, OverflowError) as error:
            raise InputError(f"cannot open the serial port {port}: {error}") from None
        try:
            self._line = SerialLine(self._port, timeout, room)
            board = self._line.greet()
            if board.core != core_id(design.label):
                raise InputError(f"{port} has {_label_of(board.core)}, not {design.label}")
            self.operations = tuple(o for o in design.operations if board.operations >> o.code & 1)
            self._line.room = most_cells(self.operations)
            # How many slots it has, the board says only by refusing one.
            self.has_slots = self._line.has_slots = bool(board.operations >> LOAD_CODE & 1)
            ports = {"slots": MOST_SLOTS * self.has_slots, "entropy_port": entropy == "port"}
            super().__init__(self._line, self.operations, set, **ports)
        except BaseException:
            self._port.close()
            raise
        self.clock_hz = board.clock_hz

    def hash(self, message: bytes, size: int | None = None, *, set: str | None = None) -> bytes:
        if isinstance(size, int) and size > MESSAGE_ROOM:
            raise InputError(f"the serial link carries a digest of at most {MESSAGE_ROOM} bytes")
        return super().hash(message, size, set=set)

    def zeroize(self) -> None:
        """Wipe the core, its slots and the link's buffer, and wait until that is done."""
        self._line.exchange(zeroize=True)

    def close(self) -> None:
        self._port.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: Any) -> None:
        self.close()
