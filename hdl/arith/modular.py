"""Arithmetic modulo a prime. Operands and results lie in [0, q) unless a docstring says more."""

from amaranth import Module, Mux, Value
from amaranth.lib import data, wiring

from ..stream.stages import Stream, delayed, pipeline, staged, stream_in, stream_out
from ..tables import lookup, times_constant
from .modulus import Modulus, Reduction

__all__: list[str] = []

#: Cycles that :func:`montgomery_product` takes, whatever the modulus.
PRODUCT_LATENCY = 3


def wrap(modulus: Modulus, value: Value) -> Value:
    """The residue of a ``value`` in [-q, q)."""
    bits = modulus.bits
    return (value[:bits] + Mux(value[bits], modulus.q, 0))[:bits]


def reduce_once(modulus: Modulus, value: Value) -> Value:
    """The residue of a ``value`` in [0, 2q)."""
    return wrap(modulus, value - modulus.q)


def add(modulus: Modulus, a: Value, b: Value) -> Value:
    return reduce_once(modulus, a + b)


def subtract(modulus: Modulus, a: Value, b: Value) -> Value:
    return wrap(modulus, a - b)


def montgomery_product(
    m: Module, name: str, modulus: Modulus, a: Value, b: Value, *, unhurried: bool = False
) -> Value:
    """``a * b / R``, from a register. One operand may be as large as R - 1.

    ``unhurried`` takes a cycle more, and so cuts the longest path in two.
    """
    q, bits = modulus.q, modulus.bits
    product = staged(m, f"{name}_product", a * b)
    if modulus.reduction is Reduction.MULTIPLIERS:
        multiple = staged(m, f"{name}_multiple", (product[:bits] * pow(q, -1, 1 << bits))[:bits])
        reduced = staged(m, f"{name}_high", product[bits:]) - (multiple * q)[bits:]
    else:
        first, second = modulus.digits
        half = _clear_digit(modulus, product, first)[: 2 * bits - first + 1]
        reduced = _clear_digit(modulus, staged(m, f"{name}_half", half.as_signed()), second)
    if unhurried:
        reduced = staged(m, f"{name}_reduced", reduced[: bits + 1])
    return staged(m, name, wrap(modulus, reduced))


def _clear_digit(modulus: Modulus, value: Value, digit: int) -> Value:
    """Take away the multiple of q that makes ``value``'s low bits zero, and drop them."""
    q, low = modulus.q, value[:digit]
    if modulus.reduction is Reduction.SHIFTS:
        return value.shift_right(digit) - times_constant(low, q >> digit)
    inverse = pow(q, -1, 1 << digit)
    return value.shift_right(digit) - lookup(low, lambda n: n * inverse % (1 << digit) * q >> digit)


class ModularUnit(wiring.Component):
    """The sum, difference and product of ``a`` and ``b``: a pair a cycle, with a latency of 7."""

    i: Stream
    o: Stream

    def __init__(self, modulus: Modulus) -> None:
        self._modulus = modulus
        bits = modulus.bits
        operands = {"a": bits, "b": bits}
        results = {"sum": bits, "difference": bits, "product": bits}
        super().__init__(
            {
                "i": stream_in(data.StructLayout(operands)),
                "o": stream_out(data.StructLayout(results)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        modulus, a, b, results = self._modulus, self.i.payload.a, self.i.payload.b, self.o.payload
        r_squared = Value.cast(modulus.montgomery(modulus.montgomery(1)))
        with pipeline(m, self.i, self.o, 2 * PRODUCT_LATENCY + 1):
            scaled = montgomery_product(m, "scaled", modulus, a, b)
            m.d.sync += results.product.eq(
                montgomery_product(m, "plain", modulus, scaled, r_squared)
            )
            a, b = (delayed(m, x, 2 * PRODUCT_LATENCY, name) for x, name in ((a, "a"), (b, "b")))
            m.d.sync += [
                results.sum.eq(add(modulus, a, b)),
                results.difference.eq(subtract(modulus, a, b)),
            ]
        return m
