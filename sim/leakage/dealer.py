"""Hardware that shares a block's inputs, for a tool that can only give it whole secrets."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ...hdl.masking import Sharing
from ...hdl.masking.arithmetic import SPARE_BITS
from .subjects import BlockSubject

__all__: list[str] = []


def _draw_bits(sharing: Sharing) -> int:
    return sharing.bits + SPARE_BITS * (sharing.share_size != 1 << sharing.bits)


class Dealer(wiring.Component):
    """At each ``load``, registers take new ``shares`` of ``secret``, made from ``draw``.

    They lie as in the payload of ``subject``, field after field.
    """

    load: Signal
    secret: Signal
    draw: Signal
    shares: Signal

    def __init__(self, subject: BlockSubject) -> None:
        self._count = shares = subject.shares
        self._fields = [(sharing, lanes) for _, sharing, lanes in subject.fields()]
        bits = sum(sharing.bits * lanes for sharing, lanes in self._fields)
        draws = (shares - 1) * sum(_draw_bits(sharing) * lanes for sharing, lanes in self._fields)
        taken = {"load": In(1), "secret": In(bits), "draw": In(draws)}
        super().__init__({**taken, "shares": Out(shares * bits)})

    def elaborate(self, platform: object) -> Module:
        m, secrets, draws, dealt = Module(), iter(self.secret), iter(self.draw), []

        def wire(value: Value, bits: int) -> Signal:
            m.d.comb += (signal := Signal(bits)).eq(value)
            return signal

        def deal(sharing: Sharing) -> list[Value]:
            k, size = sharing.bits, sharing.size
            rest, masks = wire(Cat(next(secrets) for _ in range(k)), k), []
            rest = wire(Mux(rest >= size, rest - size, rest), k)
            for _ in range(1, self._count):
                fraction = Cat(next(draws) for _ in range(_draw_bits(sharing)))
                masks.append(mask := wire(fraction * sharing.share_size >> len(fraction), k))
                less = rest - mask + Mux(rest < mask, size, 0)
                rest = wire(less if sharing.additive else rest ^ mask, k)
            return [rest, *masks]

        for sharing, lanes in self._fields:
            dealt += map(Cat, zip(*(deal(sharing) for _ in range(lanes)), strict=True))
        with m.If(self.load):
            m.d.sync += self.shares.eq(Cat(dealt))
        return m
