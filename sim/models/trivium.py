"""Trivium, bit by bit as specified, with many instances side by side in the bits of integers."""

from collections import deque
from collections.abc import Sequence

import numpy as np

__all__: list[str] = []


def keystreams(key: bytes, ivs: Sequence[bytes], size: int) -> list[bytes]:
    """The first ``size`` keystream bytes for each IV, in eSTREAM's order."""
    ones = (1 << len(ivs)) - 1

    def load(values: Sequence[bytes]) -> list[int]:
        numbers = [int.from_bytes(value, "little") for value in values]
        return [
            sum((x >> bit & 1) << n for n, x in enumerate(numbers)) for bit in range(79, -1, -1)
        ]

    a = deque(load([key] * len(ivs)) + [0] * 13, maxlen=93)
    b = deque(load(ivs) + [0] * 4, maxlen=84)
    c = deque([0] * 108 + [ones] * 3, maxlen=111)
    output = []
    for _ in range(4 * 288 + 8 * size):
        t1, t2, t3 = a[65] ^ a[92], b[68] ^ b[83], c[65] ^ c[110]
        output.append(t1 ^ t2 ^ t3)
        t1 ^= a[90] & a[91] ^ b[77]
        t2 ^= b[81] & b[82] ^ c[86]
        t3 ^= c[108] & c[109] ^ a[68]
        a.appendleft(t3)
        b.appendleft(t1)
        c.appendleft(t2)

    width = -(-len(ivs) // 8)
    steps = b"".join(step.to_bytes(width, "little") for step in output[4 * 288 :])
    bits = np.unpackbits(
        np.frombuffer(steps, np.uint8).reshape(-1, width), axis=1, bitorder="little"
    )
    return [row.tobytes() for row in np.packbits(bits.T[: len(ivs)], axis=1, bitorder="little")]
