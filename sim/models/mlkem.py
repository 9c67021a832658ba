"""ML-KEM, as FIPS 203 gives it."""

from .fields import binomial, byte_decode, byte_encode
from .ntt import intt, multiply, ntt
from .symmetric import Digest, fixed, shake128, shake256

__all__: list[str] = []

#: k, eta1, du and dv.
_SETS = {"ml-kem-512": (2, 3, 10, 4), "ml-kem-768": (3, 2, 10, 4), "ml-kem-1024": (4, 2, 11, 5)}
_N, _ETA2 = 256, 2

Polynomial = list[int]


def _split(values: list[int]) -> list[Polynomial]:
    return [values[start : start + _N] for start in range(0, len(values), _N)]


class MlKem:
    def __init__(self, name: str, *, q: int = 3329, root: int = 17) -> None:
        self.k, self.eta1, self.du, self.dv = _SETS[name]
        self.q, self._ring = q, {"q": q, "root": root}
        self.key_suffix = bytes([self.k])
        self.h, self.g = fixed("sha3_256"), fixed("sha3_512")
        self.kdf: Digest = shake256
        self.prf: Digest = shake256
        self.xof: Digest = shake128

    def keygen(self, coins: bytes) -> tuple[bytes, bytes]:
        seeds = self.g(coins[:32] + self.key_suffix, 64)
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
        return ek, dk_pke + ek + self.h(ek, 32) + z

    def encaps(self, public_key: bytes, coins: bytes) -> tuple[bytes, bytes]:
        if max(byte_decode(public_key[:-32], 12)) >= self.q:
            raise ValueError("the encapsulation key fails the modulus check")
        derived = self.g(coins + self.h(public_key, 32), 64)
        return self._encrypt(public_key, coins, derived[32:]), derived[:32]

    def decaps(self, secret_key: bytes, ciphertext: bytes) -> bytes:
        if self.h(secret_key[384 * self.k : -64], 32) != secret_key[-64:-32]:
            raise ValueError("the decapsulation key fails the hash check")
        key = self._reencrypted_key(secret_key, ciphertext)
        return key or self.kdf(secret_key[-32:] + ciphertext, 32)

    def _reencrypted_key(self, secret_key: bytes, ciphertext: bytes) -> bytes | None:
        """The key that the message gives, unless that encrypts to another ciphertext."""
        size, cut = 384 * self.k, 32 * self.du * self.k
        ek, h = secret_key[size:-64], secret_key[-64:-32]
        u = [ntt(f, **self._ring) for f in _split(self._decompress(ciphertext[:cut], self.du))]
        mask = intt(self._dot(_split(byte_decode(secret_key[:size], 12)), u), **self._ring)
        w = self._sum(self._decompress(ciphertext[cut:], self.dv), [-x for x in mask])
        m = self._compress(w, 1)
        derived = self.g(m + h, 64)
        return derived[:32] if self._encrypt(ek, m, derived[32:]) == ciphertext else None

    def matrix_entry(self, rho: bytes, i: int, j: int) -> tuple[Polynomial, int]:
        """A[i][j], and the SHAKE blocks that it took."""
        kept, blocks = [], 2
        while len(kept) < _N:
            blocks += 1
            kept = [
                x
                for x in byte_decode(self.xof(rho + bytes([j, i]), 168 * blocks), 12)
                if x < self.q
            ]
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
        return [x % self.q for x in binomial(self.prf(seed + bytes([nonce]), 64 * eta), eta)]

    def _compress(self, f: Polynomial, d: int) -> bytes:
        return byte_encode([((x << d + 1) + self.q) // (2 * self.q) % (1 << d) for x in f], d)

    def _decompress(self, data: bytes, d: int) -> list[int]:
        return [(2 * y * self.q + (1 << d)) >> d + 1 for y in byte_decode(data, d)]

    def _sum(self, *terms: Polynomial) -> Polynomial:
        return [sum(column) % self.q for column in zip(*terms, strict=True)]

    def _dot(self, left: list[Polynomial], right: list[Polynomial]) -> Polynomial:
        return self._sum(*(multiply(f, g, **self._ring) for f, g in zip(left, right, strict=True)))
