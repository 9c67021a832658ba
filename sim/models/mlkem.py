"""ML-KEM, as FIPS 203 gives it."""

import hashlib
from collections.abc import Sequence

from .ntt import intt, multiply, ntt

__all__: list[str] = []

#: k, eta1, du and dv.
_SETS = {"ml-kem-512": (2, 3, 10, 4), "ml-kem-768": (3, 2, 10, 4), "ml-kem-1024": (4, 2, 11, 5)}
_N, _ETA2 = 256, 2

Polynomial = list[int]


def byte_encode(values: Sequence[int], d: int) -> bytes:
    return sum(v << d * n for n, v in enumerate(values)).to_bytes(len(values) * d // 8, "little")


def byte_decode(data: bytes, d: int) -> list[int]:
    number = int.from_bytes(data, "little")
    return [number >> shift & (1 << d) - 1 for shift in range(0, 8 * len(data) - d + 1, d)]


def _split(values: list[int]) -> list[Polynomial]:
    return [values[start : start + _N] for start in range(0, len(values), _N)]


class MlKem:
    def __init__(self, name: str, *, q: int = 3329, root: int = 17) -> None:
        self.k, self.eta1, self.du, self.dv = _SETS[name]
        self.q, self._ring = q, {"q": q, "root": root}

    def keygen(self, coins: bytes) -> tuple[bytes, bytes]:
        seeds = hashlib.sha3_512(coins[:32] + bytes([self.k])).digest()
        return self.expand_keys(seeds[:32], seeds[32:], coins[32:])

    def expand_keys(self, rho: bytes, sigma: bytes, z: bytes) -> tuple[bytes, bytes]:
        k = self.k
        noise = [ntt(self._noise(sigma, n, self.eta1), **self._ring) for n in range(2 * k)]
        s, e = noise[:k], noise[k:]
        t = [
            self._sum(e[i], self._dot([self.matrix_entry(rho, i, j)[0] for j in range(k)], s))
            for i in range(k)
        ]
        ek = b"".join(byte_encode(f, 12) for f in t) + rho
        dk_pke = b"".join(byte_encode(f, 12) for f in s)
        return ek, dk_pke + ek + hashlib.sha3_256(ek).digest() + z

    def encaps(self, public_key: bytes, coins: bytes) -> tuple[bytes, bytes]:
        if max(byte_decode(public_key[:-32], 12)) >= self.q:
            raise ValueError("the encapsulation key fails the modulus check")
        derived = hashlib.sha3_512(coins + hashlib.sha3_256(public_key).digest()).digest()
        return self._encrypt(public_key, coins, derived[32:]), derived[:32]

    def decaps(self, secret_key: bytes, ciphertext: bytes) -> bytes:
        size, cut = 384 * self.k, 32 * self.du * self.k
        ek, h, z = secret_key[size:-64], secret_key[-64:-32], secret_key[-32:]
        if hashlib.sha3_256(ek).digest() != h:
            raise ValueError("the decapsulation key fails the hash check")
        u = [ntt(f, **self._ring) for f in _split(self._decompress(ciphertext[:cut], self.du))]
        mask = intt(self._dot(_split(byte_decode(secret_key[:size], 12)), u), **self._ring)
        w = self._sum(self._decompress(ciphertext[cut:], self.dv), [-x for x in mask])
        m = self._compress(w, 1)
        derived = hashlib.sha3_512(m + h).digest()
        if self._encrypt(ek, m, derived[32:]) == ciphertext:
            return derived[:32]
        return hashlib.shake_256(z + ciphertext).digest(32)

    def matrix_entry(self, rho: bytes, i: int, j: int) -> tuple[Polynomial, int]:
        """A[i][j], and the SHAKE blocks that it took."""
        xof, kept, blocks = hashlib.shake_128(rho + bytes([j, i])), [], 0
        while len(kept) < _N:
            blocks += 1
            kept += [x for x in byte_decode(xof.digest(168 * blocks)[-168:], 12) if x < self.q]
        return kept[:_N], blocks

    def _encrypt(self, ek: bytes, m: bytes, r: bytes) -> bytes:
        k, rho, parts = self.k, ek[-32:], []
        y = [ntt(self._noise(r, n, self.eta1), **self._ring) for n in range(k)]
        for i in range(k):
            column = [self.matrix_entry(rho, j, i)[0] for j in range(k)]
            u = self._sum(intt(self._dot(column, y), **self._ring), self._noise(r, k + i, _ETA2))
            parts.append(self._compress(u, self.du))
        product = intt(self._dot(_split(byte_decode(ek[:-32], 12)), y), **self._ring)
        v = self._sum(product, self._noise(r, 2 * k, _ETA2), self._decompress(m, 1))
        return b"".join(parts) + self._compress(v, self.dv)

    def _noise(self, seed: bytes, nonce: int, eta: int) -> Polynomial:
        halves = byte_decode(hashlib.shake_256(seed + bytes([nonce])).digest(64 * eta), eta)
        pairs = zip(halves[::2], halves[1::2], strict=True)
        return [(x.bit_count() - y.bit_count()) % self.q for x, y in pairs]

    def _compress(self, f: Polynomial, d: int) -> bytes:
        return byte_encode([((x << d + 1) + self.q) // (2 * self.q) % (1 << d) for x in f], d)

    def _decompress(self, data: bytes, d: int) -> list[int]:
        return [(2 * y * self.q + (1 << d)) >> d + 1 for y in byte_decode(data, d)]

    def _sum(self, *terms: Polynomial) -> Polynomial:
        return [sum(column) % self.q for column in zip(*terms, strict=True)]

    def _dot(self, left: list[Polynomial], right: list[Polynomial]) -> Polynomial:
        return self._sum(*(multiply(f, g, **self._ring) for f, g in zip(left, right, strict=True)))
