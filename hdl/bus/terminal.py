"""The far end of a serial line, for simulation."""

from amaranth import Module, Mux

from ..stream.shell import CorePorts
from ..stream.stages import forward
from .uart import FEWEST_CYCLES_PER_BIT, Uart
from .uart_core import UartCore


class Terminal(CorePorts):
    """Sends the low byte of each word on ``i`` to ``device``, and gives its bytes as words."""

    CYCLES_PER_BYTE = 10 * FEWEST_CYCLES_PER_BIT

    def __init__(self, device: UartCore, clock_hz: int) -> None:
        self._device, self._clock_hz = device, clock_hz
        super().__init__(device)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.device = device = self._device
        self.pass_all(m, device)
        m.submodules.uart = uart = Uart()
        forward(m, self.i, uart.i, self.i.payload.data[:8])
        m.d.comb += [
            device.divisor.eq(FEWEST_CYCLES_PER_BIT),
            device.clock_hz.eq(self._clock_hz),
            device.uart_rx.eq(uart.tx),
            uart.divisor.eq(FEWEST_CYCLES_PER_BIT),
            uart.rx.eq(device.uart_tx),
            self.o.valid.eq(uart.received),
            self.o.payload.data.eq(Mux(uart.received, uart.byte, 0)),
        ]
        return m
