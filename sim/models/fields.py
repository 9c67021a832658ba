"""Numbers as strings of d-bit fields, low bits first."""

from collections.abc import Sequence

__all__: list[str] = []


def byte_encode(values: Sequence[int], d: int) -> bytes:
    return sum(v << d * n for n, v in enumerate(values)).to_bytes(len(values) * d // 8, "little")


def byte_decode(data: bytes, d: int) -> list[int]:
    number = int.from_bytes(data, "little")
    return [number >> shift & (1 << d) - 1 for shift in range(0, 8 * len(data) - d + 1, d)]


def binomial(data: bytes, eta: int) -> list[int]:
    """For each two fields of ``eta`` bits, the ones in the first less those in the second."""
    halves = byte_decode(data, eta)
    return [x.bit_count() - y.bit_count() for x, y in zip(halves[::2], halves[1::2], strict=True)]
