"""The ``randombytes`` of NewHope's test-vector program of 2016: Bernstein's SURF, on a counter."""

from collections.abc import Iterator
from itertools import count

__all__: list[str] = []

_SEED = [int(digit) for digit in "31415926535897932384626433832795"]
_WORD = (1 << 32) - 1


def _surf(block: list[int]) -> list[int]:
    t = [word ^ key for word, key in zip(block, _SEED[12:], strict=False)]
    out, x, total = _SEED[24:], t[-1], 0
    for _ in range(2):
        for _ in range(16):
            total = (total + 0x9E3779B9) & _WORD
            for n, places in enumerate((5, 7, 9, 13) * 3):
                turned = x << places | x >> 32 - places
                x = t[n] = (t[n] + (((x ^ _SEED[n]) + total) ^ turned)) & _WORD
        out = [word ^ mixed for word, mixed in zip(out, t[4:], strict=True)]
    return out


def surf_bytes() -> Iterator[int]:
    for counter in count(1):
        yield from (word & 0xFF for word in reversed(_surf([counter, *[0] * 11])))
