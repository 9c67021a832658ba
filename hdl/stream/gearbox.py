"""Regrouping a stream of bits into words of another width."""

from math import gcd

from amaranth import Cat, Module, Signal, Value
from amaranth.utils import ceil_log2

from .pipe import Pipe
from .stages import Payload, Port, choose, fires, forward


class Gearbox(Pipe[Signal, Signal]):
    """Turns words of ``width_in`` bits into words of ``width_out`` bits, low bits first.

    The narrower side can move a word on every cycle. Latency is one cycle, and ``o.payload``
    is one shifter away from registers. Bits that do not fill an output word wait for more.
    """

    def __init__(self, width_in: int, width_out: int) -> None:
        self._width_in, self._width_out = width_in, width_out
        super().__init__(width_in, width_out)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        # Words enter `window` at the top and push the rest down, which needs no multiplexer.
        # `spent` counts the used-up digits at its bottom.
        digit = gcd(self._width_in, self._width_out)
        gain, loss = self._width_in // digit, self._width_out // digit
        digits = gain + loss - 1
        window = Signal(digits * digit)
        spent = Signal(range(digits + 1), init=digits)

        # The handshakes come from flags in registers, which are worked out a cycle ahead.
        room_after_output = Signal()
        m.d.comb += self.i.ready.eq(~self.o.valid | (self.o.ready & room_after_output))
        for taking, giving in ((0, 1), (1, 0), (1, 1)):
            change = giving * loss - taking * gain
            with m.If(Cat(fires(self.i), fires(self.o)) == taking + 2 * giving):
                m.d.sync += [
                    spent.eq(spent + change),
                    self.o.valid.eq(spent < gain - change),
                    room_after_output.eq(spent >= gain - loss - change),
                ]
        with m.If(fires(self.i)):
            m.d.sync += window.eq(Cat(window[self._width_in :], self.i.payload))

        part = cut_out(m, window, self._width_out, spent[: ceil_log2(gain)], digit)
        m.d.comb += self.o.payload.eq(part)
        return m


def cut_out(m: Module, window: Value, width: int, digits: Value, digit: int) -> Value:
    """The ``width`` bits of ``window`` above so many ``digits`` of ``digit`` bits."""
    # Four ways at a time fills a LUT6; the coarse steps go first, to keep the fine ones narrow.
    for low in reversed(range(0, len(digits), 2)):
        ways, step = digits[low : low + 2], digit << low
        stage = Signal(width + step - digit, name=f"shifted{low}")
        m.d.comb += stage.eq(choose(ways, [window >> (n * step) for n in range(1 << len(ways))]))
        window = stage
    return window[:width]


def regroup(m: Module, name: str, source: Port, sink: Port, payload: Payload | None = None) -> None:
    """As :func:`forward`, through a gearbox if the widths differ."""
    bits = Value.cast(source.payload if payload is None else payload)
    width = len(Value.cast(sink.payload))
    if len(bits) == width:
        forward(m, source, sink, bits)
        return
    m.submodules[name] = gearbox = Gearbox(len(bits), width)
    forward(m, source, gearbox.i, bits)
    forward(m, gearbox.o, sink)
