"""The one butterfly, for forward, inverse and pointwise work."""

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..stream.stages import delayed, staged
from .modular import montgomery_product, subtract, wrap
from .modulus import Modulus


def butterfly_latency(modulus: Modulus) -> int:
    return modulus.product_latency + 2


class Butterfly(wiring.Component):
    """Takes operands on every cycle, and gives ``x`` and ``y`` after ``latency`` cycles.

    ``w`` is in Montgomery form. Every value lies in [0, q).

    ===========  ===========  ===========
    Work         ``x``        ``y``
    ===========  ===========  ===========
    forward      a + b w      a - b w
    ``inverse``  (a + b) / 2  (a - b) w
    pointwise                 a - b w
    ===========  ===========  ===========

    One built for ``pointwise`` work alone is smaller, and takes ``a`` just a cycle before it
    gives ``y``, so that a chain of them sums products at a cycle each.
    """

    a: Signal
    b: Signal
    w: Signal
    inverse: Signal
    x: Signal
    y: Signal

    def __init__(self, modulus: Modulus, *, pointwise: bool = False) -> None:
        self._modulus, self._pointwise = modulus, pointwise
        self.latency, bits = butterfly_latency(modulus), modulus.bits
        ports = {"a": In(bits), "b": In(bits), "w": In(bits), "y": Out(bits)}
        super().__init__(ports if pointwise else {**ports, "inverse": In(1), "x": Out(bits)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        modulus, a, b = self._modulus, self.a, self.b
        if self._pointwise:
            product = montgomery_product(m, "bw", modulus, b, self.w, unhurried=True)
            m.d.sync += self.y.eq(subtract(modulus, a, product))
            return m

        # The directions differ only in which operands are zero, and that takes no multiplexer.
        factor = staged(m, "factor", subtract(modulus, b, Mux(self.inverse, a, 0)))
        product = montgomery_product(m, "bw", modulus, factor, staged(m, "twiddle", self.w))

        doubled = staged(m, "doubled", a + Mux(self.inverse, b, a))
        doubled = delayed(m, doubled, modulus.product_latency - 1, "doubled")
        early_inverse = delayed(m, self.inverse, modulus.product_latency, "inverse")
        inverse = staged(m, "inverse_late", early_inverse)
        # Half of this is a - q, or else the mean less any q: either way, one wrap from the result.
        evened = doubled + Mux(early_inverse, Mux(doubled[0], -modulus.q, 0), -2 * modulus.q)
        addend = staged(m, "addend", evened[1 : modulus.bits + 2])
        minuend = staged(m, "minuend", Mux(early_inverse, 0, doubled[1:]))
        m.d.sync += [
            self.x.eq(wrap(modulus, addend + Mux(inverse, 0, product))),
            self.y.eq(subtract(modulus, minuend, product)),
        ]
        return m
