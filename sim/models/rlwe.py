"""What the models of NewHope and HILA5 share."""

from collections.abc import Sequence

from .fields import byte_decode, byte_encode
from .symmetric import Digest

__all__: list[str] = []

Q = 12289


def pack(f: Sequence[int]) -> bytes:
    return byte_encode([x % Q for x in f], 14)


def unpack(data: bytes) -> list[int]:
    return byte_decode(data, 14)


def times(f: Sequence[int], g: Sequence[int]) -> list[int]:
    return [x * y % Q for x, y in zip(f, g, strict=True)]


def plus(*terms: Sequence[int]) -> list[int]:
    return [sum(column) % Q for column in zip(*terms, strict=True)]


def uniform(xof: Digest, seed: bytes, count: int) -> list[int]:
    """The first ``count`` 16-bit words of a digest that are below 5q."""
    kept, size = [], 2 * count
    while len(kept) < count:
        size *= 2
        kept = [x % Q for x in byte_decode(xof(seed, size), 16) if x < 5 * Q]
    return kept[:count]
