"""The transform that the NTT blocks compute, in plain Python."""

from collections.abc import Sequence

__all__ = ["intt", "multiply", "ntt"]


def _constants(q: int, root: int) -> list[int]:
    """For each block i of a transform, root^(2 BitRev(i) + 1)."""
    layers = next((n for n in range(32) if pow(root, 1 << n, q) == q - 1), None)
    if layers is None:
        raise ValueError(f"no power of {root} by a power of two is -1 modulo {q}")
    exponents = [1 << layers]
    for _ in range(layers):
        exponents = [e // 2 + extra for e in exponents for extra in (0, 1 << layers)]
    return [pow(root, exponent, q) for exponent in exponents]


def _blocks(values: Sequence[int], count: int) -> list[list[int]]:
    size, extra = divmod(len(values), count)
    if extra or not size:
        raise ValueError(f"this root needs a multiple of {count} coefficients, not {len(values)}")
    return [list(values[start : start + size]) for start in range(0, len(values), size)]


def _levels(q: int, root: int) -> list[list[int]]:
    """Each layer's twiddles, the last layer first: block 2i is modulo X^d - z, and 2i + 1 + z."""
    constants, levels = _constants(q, root), []
    while len(constants) > 1:
        levels.append(constants[::2])
        constants = [z * z % q for z in constants[::2]]
    return levels


def ntt(f: Sequence[int], *, q: int, root: int) -> list[int]:
    """The remainders of ``f`` modulo X^d - root^(2 BitRev(i) + 1), for each block i in turn.

    ``root`` has order 2n / d, which settles the number of layers. With q = 3329 and root = 17
    this is the NTT of FIPS 203, and with q = 8380417 and root = 1753 that of FIPS 204.
    """
    values = [c % q for c in f]
    for twiddles in reversed(_levels(q, root)):
        halves, values = _blocks(values, 2 * len(twiddles)), []
        for z, low, high in zip(twiddles, halves[::2], halves[1::2], strict=True):
            values += [(a + s * z * b) % q for s in (1, -1) for a, b in zip(low, high, strict=True)]
    return values


def intt(f: Sequence[int], *, q: int, root: int) -> list[int]:
    """The inverse of :func:`ntt`, with no factor left over."""
    values, half = list(f), pow(2, -1, q)
    for twiddles in _levels(q, root):
        halves, values = _blocks(values, 2 * len(twiddles)), []
        for z, plus, minus in zip(twiddles, halves[::2], halves[1::2], strict=True):
            scale = pow(2 * z, -1, q)
            values += [(a + b) * half % q for a, b in zip(plus, minus, strict=True)]
            values += [(a - b) * scale % q for a, b in zip(plus, minus, strict=True)]
    return values


def multiply(f: Sequence[int], g: Sequence[int], *, q: int, root: int) -> list[int]:
    """The transform of a product modulo X^n + 1, from the transforms of its factors."""
    gammas, values = _constants(q, root), []
    for gamma, a, b in zip(gammas, _blocks(f, len(gammas)), _blocks(g, len(gammas)), strict=True):
        degree = len(a)
        values += [
            sum(a[i] * b[j - i] * (gamma if i > j else 1) for i in range(degree)) % q
            for j in range(degree)
        ]
    return values
