"""A simulated board behind a pseudo-terminal."""

import os
import secrets
import select
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from ...hdl import Design, InputError
from ...hdl.bus.pins import Pins
from ...hdl.bus.terminal import Terminal
from ...hdl.bus.uart_core import UartCore
from ...platforms import tools
from ...platforms.names import top_name
from ...platforms.verilog import convert
from ..engines.compiled import VerilogLink
from ..engines.link import Word
from ..simulation import require_core

__all__: list[str] = []

#: What the simulated board says that its clock is.
NOMINAL_HZ = 75_000_000
_SLICE = 2000
#: Simulated time stops for this long when a frame pauses, so that a slow host is not cut off.
_GRACE_SECONDS = 0.2


class SimulatedBoard:
    """The Verilog of a core on its serial port, at the far end of a line."""

    def __init__(self, design: Design) -> None:
        require_core(design)
        tools.progress.info("Elaborating %s on a serial port", design)
        terminal = Terminal(UartCore(design), NOMINAL_HZ)
        self.link = VerilogLink(convert(Pins(terminal), top_name(design)))
        self.link.reset()
        random = (f.size for op in design.operations for f in op.operands if f.random)
        self._entropy = max(random) if design.has_entropy_port else 0
        self.idle = self.listening = False
        while not self.idle:
            self.advance()

    def advance(self, sent: bytes = b"") -> bytes:
        """Send some bytes and run a little longer. Gives what the board sent meanwhile."""
        link, cycles = self.link, _SLICE + Terminal.CYCLES_PER_BYTE * len(sent)
        link.given.clear()
        link.offer_entropy(self._entropy, secrets.token_bytes)
        link.send_words([Word(byte, 1, False) for byte in sent])
        before = link.probe_counts()
        link.run(cycles)
        counts = {name: count - before[name] for name, count in link.probe_counts().items()}
        self.idle, self.listening = counts["link_busy"] == 0, counts["link_stalled"] == cycles
        return bytes(word.data for _, word in link.given)


def serve(design: Design, announce: Callable[[str], None]) -> NoReturn:
    """Give ``announce`` the terminal's path, then run until interrupted."""
    if not hasattr(os, "openpty"):
        raise InputError("--serve needs pseudo-terminals, which this system lacks")
    import tty  # it is missing on those systems too

    board = SimulatedBoard(design)
    near, far = os.openpty()  # the far end stays open here, so that hosts can come and go
    try:
        tty.setraw(far)
        os.set_blocking(near, False)
        announce(os.ttyname(far))
        grace = 0.0
        while True:
            wait = None if board.idle else grace if board.listening else 0
            sent = os.read(near, 4096) if select.select([near], [], [], wait)[0] else b""
            grace = _GRACE_SECONDS if sent else 0.0 if board.listening else grace
            # As on a real line, what nobody is there to read is lost.
            if (reply := board.advance(sent)) and select.select([], [near], [], _GRACE_SECONDS)[1]:
                with suppress(BlockingIOError):
                    os.write(near, reply)
    finally:
        os.close(near)
        os.close(far)
