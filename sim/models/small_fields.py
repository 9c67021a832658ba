"""GF(256) and GF(251) by their tables, and the extensions of degree 4 that SDitH builds on them."""

from functools import cache

import numpy as np

__all__: list[str] = []

Array = np.ndarray


def _carryless(a: int, b: int) -> int:
    product = 0
    for bit in reversed(range(8)):
        product = product << 1 ^ (0x11B if product >> 7 else 0) ^ (a if b >> bit & 1 else 0)
    return product


class SmallField:
    """Works on arrays of bytes. An element of the extension is a last axis of 4."""

    def __init__(self, order: int) -> None:
        self.order, self._binary = order, order == 256
        numbers = np.arange(256)
        if self._binary:
            products = np.array([[_carryless(a, b) for b in range(256)] for a in range(256)])
        else:
            products = np.outer(numbers, numbers) % order
        self._products = products.astype(np.uint8)

    def sum(self, terms: Array, axis: int = 0) -> Array:
        if self._binary:
            return np.bitwise_xor.reduce(terms, axis)
        return (terms.sum(axis, dtype=np.int64) % self.order).astype(np.uint8)

    def add(self, *terms: Array) -> Array:
        return self.sum(np.stack(np.broadcast_arrays(*terms)))

    def negate(self, a: Array) -> Array:
        return a if self._binary else self._products[self.order - 1, a]

    def subtract(self, a: Array, b: Array) -> Array:
        return self.add(a, self.negate(b))

    def multiply(self, a: Array | int, b: Array | int) -> Array:
        return self._products[a, b]

    def invert(self, a: Array) -> Array:
        return np.argmax(self._products[a] == 1, axis=-1).astype(np.uint8)

    def dot(self, vectors: Array, matrix: Array) -> Array:
        """Each row of ``vectors`` times ``matrix``, whose rows may have any shape."""
        products = self.multiply(vectors[..., None], matrix.reshape(len(matrix), -1))
        return self.sum(products, -2).reshape(*vectors.shape[:-1], *matrix.shape[1:])

    def extension_multiply(self, a: Array, b: Array) -> Array:
        size = max(a.shape[-1], b.shape[-1])
        if size == 1:
            return self.multiply(a, b)
        (a0, a1), (b0, b1) = np.split(a, 2, axis=-1), np.split(b, 2, axis=-1)
        times = self.extension_multiply
        # The square of the new root is `constant`, and over GF(256) the root as well.
        if self._binary:
            constant = [0x20] if size == 2 else [0, 0x20]
        else:
            constant = [2] if size == 2 else [1, 1]
        top = times(a1, b1)
        low = self.add(times(a0, b0), times(top, np.array(constant, np.uint8)))
        high = self.add(times(a0, b1), times(a1, b0), *[top] * self._binary)
        return np.concatenate([low, high], axis=-1)

    def powers(self, points: Array, count: int) -> Array:
        """The powers from 0 up of elements of the extension, along a new first axis."""
        table = np.zeros((1, *points.shape), np.uint8)
        table[..., 0] = 1
        while len(table) < count:
            step = self.extension_multiply(table[-1], points)
            table = np.concatenate([table, self.extension_multiply(table, step)])
        return table[:count]

    def from_roots(self, roots: Array) -> Array:
        """The monic polynomial, lowest degree first."""
        poly, zero = np.ones(1, np.uint8), np.zeros(1, np.uint8)
        for root in roots:
            poly = self.subtract(np.append(zero, poly), np.append(self.multiply(poly, root), zero))
        return poly

    def without_roots(self, poly: Array, roots: Array) -> Array:
        """For each of ``roots``, a row that holds ``poly`` / (X - root)."""
        columns = [np.full(len(roots), poly[-1])]
        for coefficient in poly[-2:0:-1]:
            columns.append(self.add(self.multiply(columns[-1], roots), coefficient))
        return np.stack(columns[::-1], axis=1)


small_field = cache(SmallField)
