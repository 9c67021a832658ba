"""A core on a serial port."""

from typing import Any

from amaranth import Cat, Module, Mux, ResetInserter, Signal
from amaranth.lib import data, wiring
from amaranth.lib.crc.catalog import CRC32_ISO_HDLC
from amaranth.lib.wiring import In, Out

from ..design import Design
from ..stream.packet import WORD_BITS, WORD_BYTES, word_count
from ..stream.ram import BareRam, RamShape
from ..stream.sequencer import probe
from ..stream.stages import choose, fires
from ..tables import count_ones, lookup
from .frames import (
    CELL_BYTES,
    CHECKSUM_BYTES,
    IDLE_BITS,
    LINK_VERSION,
    LONGEST_MESSAGE,
    TAG,
    TRAILER,
    LinkStatus,
)
from .registers import core_id, operation_mask
from .uart import DIVISOR_BITS, Uart

__all__: list[str] = []

_CELL = data.StructLayout({"tag": TAG, "data": WORD_BITS})
_PORTS = {
    "uart_rx": In(1),
    "uart_tx": Out(1),
    "divisor": In(DIVISOR_BITS),
    "clock_hz": In(32),
    "busy": Out(1),
    "link_fault": Out(1),
    "zeroize": In(1),
}


class _Ports(wiring.Component):
    uart_rx: Signal
    uart_tx: Signal
    divisor: Signal
    clock_hz: Signal
    busy: Signal
    link_fault: Signal
    zeroize: Signal


class UartCore(_Ports):
    """``divisor`` is the cycles in a bit. ``clock_hz`` is only passed on to the host."""

    def __init__(self, design: Design) -> None:
        self._bridge = _Bridge(design)
        super().__init__(_PORTS)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.bridge = ResetInserter(self.zeroize)(self._bridge)
        m.submodules.kem = self._bridge.core
        for name, port in _PORTS.items():
            inner, outer = getattr(self._bridge, name), getattr(self, name)
            m.d.comb += inner.eq(outer) if port.flow == In else outer.eq(inner)
        return m


class _Bridge(_Ports):
    """Holds a whole request until its checksum is good, and then the whole reply.

    So nothing damaged reaches the core, the line needs no flow control, and the core runs without
    stalls, which makes the count of its cycles true.
    """

    def __init__(self, design: Design) -> None:
        self._design = design
        self.core: Any = design.create()
        sides = [side for op in design.operations for side in (op.operands, op.results)]
        # A header, the command or the status, the words, and a cell that no good request reaches.
        sizes = ([LONGEST_MESSAGE if f.any_length else f.size for f in side] for side in sides)
        cells = 3 + max(sum(map(word_count, side)) for side in sizes)
        self._ram = BareRam(RamShape(_CELL.size, cells, "bram", banks=CELL_BYTES))
        self._uart = Uart()
        self._crc: Any = CRC32_ISO_HDLC(data_width=8).create()
        #: Which byte of a cell, of the trailer or of a checksum is next.
        self._byte = Signal(range(TRAILER.size // 8), name="byte")
        self._status, self._cycles = Signal(LinkStatus, name="status"), Signal(32, name="cycles")
        #: A byte is taken a cycle late, which lets the first of a frame leave the idle state.
        self._arrived = Signal(name="arrived")
        #: Whether a request caused the wipe, and so waits for an answer.
        self._asked = Signal(name="asked")
        super().__init__(_PORTS)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.uart, m.submodules.crc, m.submodules.cells = self._uart, self._crc, self._ram
        uart = self._uart
        cell: Any = _CELL(self._ram.read_data)
        keep = lookup(cell.tag.count, lambda count: (1 << min(count, WORD_BYTES)) - 1)
        m.d.comb += [
            self.core.i.payload.eq(Cat(cell.data, keep, cell.tag.last)),
            uart.rx.eq(self.uart_rx),
            uart.divisor.eq(self.divisor),
            self.uart_tx.eq(uart.tx),
            self.core.zeroize.eq(self.zeroize),
        ]
        m.d.sync += self._arrived.eq(uart.received)
        quiet = Signal(range(IDLE_BITS + 1))
        m.d.sync += quiet.eq(Mux(uart.received, 0, quiet + (uart.tick & ~quiet[-1])))
        with m.FSM(name="phase") as fsm:
            self._erase(m)
            self._receive(m, silent=quiet[-1])
            self._run(m)
            self._reply(m)
        waiting = Cat(fsm.ongoing(s) for s in ("IDLE", "CELLS", "CHECKSUM", "DISCARD")).any()
        probe(m, "link", busy=~fsm.ongoing("IDLE"), stalled=waiting)
        m.d.sync += self.busy.eq(~fsm.ongoing("IDLE"))
        return m

    def _fail(self, m: Module, status: LinkStatus, then: str) -> None:
        m.d.sync += self._status.eq(status)
        m.next = then

    def _erase(self, m: Module) -> None:
        """After a reset this clears every cell. On request it spares the header, to echo it."""
        ram, asked = self._ram, self._asked
        with m.State("ERASE"):
            m.d.comb += [ram.write_enable.eq(-1), ram.read_enable.eq(1)]
            m.d.sync += ram.write_address.eq(ram.write_address + 1)
            with m.If(ram.write_address == ram.shape.depth - 1):
                m.d.sync += ram.write_address.eq(asked)
                m.next = "WIPING"
        with m.State("WIPING"):
            with m.If(~asked):
                m.next = "IDLE"
            with m.Elif(self.core.i.ready):
                m.next = "ANSWER"

    def _receive(self, m: Module, silent: Any) -> None:
        ram, uart, crc, byte = self._ram, self._uart, self._crc, self._byte
        tag: Any = TAG(uart.byte)
        final, arrived = Signal(name="final_cell"), self._arrived

        def take() -> None:
            m.d.comb += [crc.data.eq(uart.byte), crc.valid.eq(arrived)]
            with m.If(arrived):
                m.d.sync += byte.eq(byte + 1)
            with m.If(silent):
                self._fail(m, LinkStatus.CUT_SHORT, "ANSWER")

        with m.State("IDLE"):
            m.d.comb += crc.start.eq(1)
            m.d.sync += [ram.write_address.eq(0), byte.eq(0)]
            with m.If(uart.received):
                m.d.sync += [self._status.eq(LinkStatus.DONE), self._asked.eq(tag.zeroize)]
                m.d.sync += self._cycles.eq(0)
                m.next = "CELLS"
        with m.State("CELLS"):
            take()
            stored: Any = _CELL(ram.write_data)
            m.d.comb += [stored.eq(uart.byte.replicate(CELL_BYTES)), stored.tag.final.eq(0)]
            with m.If(arrived):
                m.d.comb += ram.write_enable.eq(1 << byte)
                with m.If(byte == 0):
                    m.d.sync += final.eq(tag.final)
                with m.If(byte == CELL_BYTES - 1):
                    m.d.sync += [byte.eq(0), ram.write_address.eq(ram.write_address + 1)]
                    with m.If(final):
                        m.next = "CHECKSUM"
                with m.If(ram.write_address == ram.shape.depth - 1):
                    self._fail(m, LinkStatus.TOO_LONG, "DISCARD")
        with m.State("CHECKSUM"):
            take()
            with m.If(byte == CHECKSUM_BYTES):
                m.d.sync += ram.read_address.eq(1)
                with m.If(~crc.match_detected):
                    self._fail(m, LinkStatus.BAD_CHECKSUM, "DISCARD")
                with m.Elif(self._asked):
                    m.next = "ZEROIZE"
                with m.Elif(ram.write_address == 1):
                    m.next = "ANSWER"
                with m.Else():
                    m.next = "FEED"
        with m.State("DISCARD"), m.If(silent):
            m.next = "ANSWER"

    def _run(self, m: Module) -> None:
        ram, core, cycles = self._ram, self.core, self._cycles
        begun = Signal(name="begun")
        with m.State("FEED"):
            more = ram.read_address != ram.write_address
            with m.If(core.i.ready | ~core.i.valid):
                m.d.comb += ram.read_enable.eq(more)
                m.d.sync += [core.i.valid.eq(more), ram.read_address.eq(ram.read_address + more)]
                with m.If(~more):
                    m.d.sync += [ram.write_address.eq(1), begun.eq(0)]
                    m.next = "COLLECT"
            with m.If(fires(core.i) | begun):
                m.d.sync += cycles.eq(cycles + 1)
            with m.If(fires(core.i) & more):
                m.d.sync += begun.eq(1)
            with m.If(core.o.valid):
                m.d.sync += [core.i.valid.eq(0), begun.eq(0)]
                self._fail(m, LinkStatus.NOT_ONE_COMMAND, "ZEROIZE")
        with m.State("COLLECT"):
            beat, stored = core.o.payload, _CELL(ram.write_data)
            m.d.comb += [
                core.o.ready.eq(1),
                ram.write_enable.eq(core.o.valid.replicate(CELL_BYTES)),
                stored.eq(Cat(count_ones(beat.keep)[:4], beat.last, beat.secret, 0, 0, beat.data)),
            ]
            m.d.sync += ram.write_address.eq(ram.write_address + core.o.valid)
            # A core takes nothing more until it has given all of its answer.
            with m.If(core.o.valid | ~core.i.ready):
                m.d.sync += cycles.eq(cycles + 1)
            with m.Elif(ram.write_address == 1):
                self._fail(m, LinkStatus.NOT_ONE_COMMAND, "ZEROIZE")
            with m.Else():
                m.next = "ANSWER"
        with m.State("ZEROIZE"):
            m.d.comb += core.zeroize.eq(1)
            m.d.sync += [ram.write_address.eq(1), ram.read_address.eq(0), self._asked.eq(1)]
            m.next = "ERASE"

    def _reply(self, m: Module) -> None:
        ram, line, crc, byte = self._ram, self._uart.i, self._crc, self._byte
        design, failed = self._design, self._status != LinkStatus.DONE
        known = {"tag": {"final": 1}, "version": LINK_VERSION, "core": core_id(design.label)}
        fixed = TRAILER.const({**known, "operations": operation_mask(design.operations)})
        trailer = Cat(self._status, fixed.as_value()[3:64], self.clock_hz, self._cycles)

        def send(value: Any, checked: bool, then: str) -> None:
            parts = [value[n : n + 8] for n in range(0, len(value), 8)]
            m.d.sync += [line.valid.eq(~fires(line)), line.payload.eq(choose(byte, parts))]
            m.d.comb += [crc.data.eq(line.payload), crc.valid.eq(fires(line) & checked)]
            with m.If(fires(line)):
                m.d.sync += byte.eq(byte + 1)
                with m.If(byte == len(parts) - 1):
                    m.d.sync += byte.eq(0)
                    m.next = then

        with m.State("ANSWER"):
            m.d.comb += crc.start.eq(1)
            m.d.sync += [byte.eq(0), ram.read_address.eq(0), self.link_fault.eq(failed)]
            m.next = "FETCH"
        with m.State("FETCH"):
            m.next = "SEND_TRAILER"
            with m.If(~failed & (ram.read_address != ram.write_address)):
                m.d.comb += ram.read_enable.eq(1)
                m.d.sync += ram.read_address.eq(ram.read_address + 1)
                m.next = "SEND_CELL"
        with m.State("SEND_CELL"):
            send(ram.read_data, True, "FETCH")
        with m.State("SEND_TRAILER"):
            send(trailer, True, "SEND_CHECKSUM")
        with m.State("SEND_CHECKSUM"):
            send(crc.crc, False, "IDLE")
