"""An odd prime modulus, and the constants that follow from it."""

import enum
from dataclasses import dataclass
from math import isqrt

from ..errors import InputError
from ..tables import TABLE_BITS, signed_digits

MODULI = range(3, 1 << 32)
#: The widest unsigned operands of a 7-series DSP.
DSP_BITS = (24, 17)


class Reduction(enum.Enum):
    """How Montgomery's reduction finds the multiple of q that clears a product's low bits."""

    #: Half of the bits at a time, from a table.
    TABLES = enum.auto()
    #: Half at a time, where q is 1 modulo that digit and the rest of it is sparse.
    SHIFTS = enum.auto()
    #: All at once, with two more multipliers.
    MULTIPLIERS = enum.auto()


@dataclass(frozen=True)
class Modulus:
    q: int

    def __post_init__(self) -> None:
        if self.q not in MODULI:
            raise InputError(f"q cannot be {self.q}; choose an odd prime of up to 32 bits")
        for factor in range(2, isqrt(self.q) + 1):
            if self.q % factor == 0:
                raise InputError(f"q must be an odd prime, but {factor} divides {self.q}")

    @property
    def bits(self) -> int:
        return self.q.bit_length()

    @property
    def gap(self) -> int:
        """How far q - 1 lies below R."""
        return (1 << self.bits) - self.q + 1

    @property
    def digits(self) -> tuple[int, int]:
        """The bits that each of a reduction's two steps clears."""
        return self.bits - self.bits // 2, self.bits // 2

    @property
    def reduction(self) -> Reduction:
        digit = self.digits[0]
        if digit <= TABLE_BITS:
            return Reduction.TABLES
        if self.q % (1 << digit) == 1 and len(signed_digits(self.q >> digit)) <= 3:
            return Reduction.SHIFTS
        return Reduction.MULTIPLIERS

    @property
    def is_split(self) -> bool:
        """Whether products are made in parts. Whole, this width would take twice the DSPs."""
        return self.bits == DSP_BITS[0] + 1 and self.reduction is Reduction.SHIFTS

    @property
    def product_latency(self) -> int:
        return 5 if self.is_split else 3

    def montgomery(self, value: int) -> int:
        """``value`` times R, which is 2^``bits``: a Montgomery product with it is a plain one."""
        return (value << self.bits) % self.q
