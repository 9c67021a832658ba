"""Arithmetic modulo a prime. Operands and results lie in [0, q) unless a docstring says more."""

from amaranth import Cat, Const, Module, Mux, Value
from amaranth.lib import data

from ..stream.pipe import Pipe
from ..stream.stages import delayed, pipeline, staged
from ..tables import lookup, times_constant
from .modulus import DSP_BITS, Modulus, Reduction

#: An ECP5's multiplier takes no wider operands.
_WIDEST_WHOLE = 18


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
    """``a * b / R``, after ``modulus.product_latency`` cycles. One operand may be up to R - 1.

    ``unhurried`` takes a cycle more, and so cuts the longest path in two.
    """
    q, bits = modulus.q, modulus.bits
    if modulus.is_split:
        # These can lie beside the multipliers, whose own cycle has no time for a long wire.
        a, b = staged(m, f"{name}_a", a), staged(m, f"{name}_b", b)
        product = staged(m, f"{name}_product", _in_parts(m, name, a, b))
    elif _WIDEST_WHOLE < bits <= DSP_BITS[0] and modulus.reduction is Reduction.SHIFTS:
        # The reduction begins on the low bits alone, so the parts can be summed beside that.
        product = _in_parts(m, name, a, b)
    else:
        product = staged(m, f"{name}_product", a * b)
    if modulus.reduction is Reduction.MULTIPLIERS:
        multiple = staged(m, f"{name}_multiple", (product[:bits] * pow(q, -1, 1 << bits))[:bits])
        reduced = staged(m, f"{name}_high", product[bits:]) - (multiple * q)[bits:]
    elif modulus.reduction is Reduction.SHIFTS and modulus.gap.bit_count() == 1:
        reduced = _by_additions(m, name, modulus, product)
    else:
        first, second = modulus.digits
        half = clear_digit(modulus, product, first)[: 2 * bits - first + 1].as_signed()
        if modulus.reduction is Reduction.TABLES and not unhurried:
            # The next digit is known early, so its table does not delay the two sums that follow.
            multiple = staged(m, f"{name}_multiple", _multiple(modulus, half[:second]))
            reduced = staged(m, f"{name}_half", half.shift_right(second)) - multiple
        else:
            reduced = clear_digit(modulus, staged(m, f"{name}_half", half), second)
    if unhurried:
        reduced = staged(m, f"{name}_reduced", reduced[: bits + 1])
    return staged(m, name, wrap(modulus, reduced))


def _by_additions(m: Module, name: str, modulus: Modulus, product: Value) -> Value:
    """Both steps of :func:`clear_digit`, where q is R - 2^k + 1.

    Subtracting would take an inverter for each bit that only borrows. So each step adds R too much.
    The second takes back the first's by leaving out a carry, and its own only flips the sign.
    """
    bits = modulus.bits

    def clear(value: Value, digit: int, carry: int) -> Value:
        low, cut = value[:digit], bits - digit
        spread = Cat(Const(0, modulus.gap.bit_length() - 1 - digit), low, Const(0, cut))
        upper = (Cat(carry, spread[cut : cut + digit]) + Cat(carry, ~low))[1:]
        return value[digit:] + Cat(spread[:cut], upper)

    first, second = modulus.digits
    raised = clear(staged(m, f"{name}_half", clear(product, first, 1)), second, 0)
    return Cat(raised[:bits], ~raised[bits]).as_signed()


def _in_parts(m: Module, name: str, a: Value, b: Value) -> Value:
    """``a * b`` a cycle later, from two DSPs. A bit of ``a`` too many only selects ``b``."""
    wide, narrow = DSP_BITS
    low = staged(m, f"{name}_low", a[:wide] * b[:narrow])
    high = staged(m, f"{name}_high", a[:wide] * b[narrow:])
    upper = low[narrow:] + high
    if len(a) > wide:
        top = staged(m, f"{name}_top", Mux(a[wide:].any(), b, 0))
        upper = Cat(upper[: wide - narrow], upper[wide - narrow :] + top)
    return Cat(low[:narrow], upper)[: len(a) + len(b)]


def clear_digit(modulus: Modulus, value: Value, digit: int) -> Value:
    """Take away the multiple of q that makes ``value``'s low bits zero, and drop them."""
    return value.shift_right(digit) - _multiple(modulus, value[:digit])


def _multiple(modulus: Modulus, low: Value) -> Value:
    """The multiple of q that ends in the bits ``low``, without them."""
    q, digit = modulus.q, len(low)
    if modulus.reduction is Reduction.SHIFTS:
        return times_constant(low, q >> digit)
    inverse = pow(q, -1, 1 << digit)
    return lookup(low, lambda n: n * inverse % (1 << digit) * q >> digit)


class ModularUnit(Pipe[data.View, data.View]):
    """The sum, difference and product of ``a`` and ``b``: a pair a cycle, in a pipeline."""

    def __init__(self, modulus: Modulus) -> None:
        self._modulus = modulus
        bits = modulus.bits
        operands = {"a": bits, "b": bits}
        results = {"sum": bits, "difference": bits, "product": bits}
        super().__init__(data.StructLayout(operands), data.StructLayout(results))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        modulus, a, b, results = self._modulus, self.i.payload.a, self.i.payload.b, self.o.payload
        r_squared = Value.cast(modulus.montgomery(modulus.montgomery(1)))
        latency = 2 * modulus.product_latency
        with pipeline(m, self.i, self.o, latency + 1):
            scaled = montgomery_product(m, "scaled", modulus, a, b)
            m.d.sync += results.product.eq(
                montgomery_product(m, "plain", modulus, scaled, r_squared)
            )
            a, b = (delayed(m, x, latency, name) for x, name in ((a, "a"), (b, "b")))
            m.d.sync += [
                results.sum.eq(add(modulus, a, b)),
                results.difference.eq(subtract(modulus, a, b)),
            ]
        return m
