"""FrodoKEM and eFrodoKEM, after draft-longa-cfrg-frodokem, and the Trivium variant."""

import hashlib
import re

import numpy as np
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from numpy.typing import NDArray

from .trivium import keystreams

__all__: list[str] = []

Matrix = NDArray[np.int64]

#: For each n: D and B.
_BITS = {640: (15, 2), 976: (16, 3), 1344: (16, 4)}
#: The specification's table T.
_TABLES = {
    640: (4643, 13363, 20579, 25843, 29227, 31145, 32103, 32525, 32689, 32745, 32762, 32766, 32767),
    976: (5638, 15915, 23689, 28571, 31116, 32217, 32613, 32731, 32760, 32766, 32767),
    1344: (9142, 23462, 30338, 32361, 32725, 32765, 32767),
}


def _split(what: str, data: bytes, *sizes: int) -> list[bytes]:
    if len(data) != sum(sizes):
        raise ValueError(f"the {what} must be {sum(sizes)} bytes, not {len(data)}")
    ends = np.cumsum(sizes)
    return [data[end - size : end] for size, end in zip(sizes, ends, strict=True)]


def _words(data: bytes) -> Matrix:
    return np.frombuffer(data, "<u2").astype(np.int64)


class FrodoKem:
    def __init__(self, name: str) -> None:
        match = re.fullmatch(r"(e?)frodokem-(640|976|1344)-(shake|aes|trivium)", name)
        if not match:
            raise ValueError(f"there is no model of {name!r}")
        self.n, self._generator = int(match[2]), match[3]
        (self.d, self._b), self.table = _BITS[self.n], _TABLES[self.n]
        self._q, self._key = 1 << self.d, 8 * self._b
        self._seed_se, self._salt = (self._key, 0) if match[1] else (2 * self._key, 2 * self._key)
        self._shake = hashlib.shake_128 if self.n == 640 else hashlib.shake_256

    @property
    def _packed(self) -> int:
        return self.n * self.d

    def keygen(self, coins: bytes) -> tuple[bytes, bytes]:
        n = self.n
        s, seed_se, z = _split("coins", coins, self._key, self._seed_se, 16)
        seed_a = self._hash(z, 16)
        noise = self.sample(self._hash(b"\x5f" + seed_se, 2 * 16 * n))
        s_transposed, e = noise[: 8 * n].reshape(8, n), noise[8 * n :].reshape(n, 8)
        public_key = seed_a + self.pack(self.matrix(seed_a) @ s_transposed.T + e)
        stored = s_transposed.astype("<i2").tobytes()
        return public_key, s + public_key + stored + self._hash(public_key, self._key)

    def encaps(self, public_key: bytes, coins: bytes) -> tuple[bytes, bytes]:
        mu, salt = _split("coins", coins, self._key, self._salt)
        ciphertext, k = self._encrypt(public_key, self._hash(public_key, self._key), mu, salt)
        return ciphertext, self._hash(ciphertext + k, self._key)

    def decaps(self, secret_key: bytes, ciphertext: bytes) -> bytes:
        sizes = (self._key, 16 + self._packed, 16 * self.n, self._key)
        s, public_key, stored, pkh = _split("secret key", secret_key, *sizes)
        c1, c2, salt = _split("ciphertext", ciphertext, self._packed, 8 * self.d, self._salt)
        product = self.unpack(c1).reshape(8, self.n) @ _words(stored).reshape(8, self.n).T
        mu = self.decode(self.unpack(c2).reshape(8, 8) - product)
        again, k = self._encrypt(public_key, pkh, mu, salt)
        return self._hash(ciphertext + (k if again == ciphertext else s), self._key)

    def _encrypt(
        self, public_key: bytes, pkh: bytes, mu: bytes, salt: bytes
    ) -> tuple[bytes, bytes]:
        n = self.n
        seed_a, b = _split("public key", public_key, 16, self._packed)
        derived = self._hash(pkh + mu + salt, self._seed_se + self._key)
        seed_se, k = derived[: self._seed_se], derived[self._seed_se :]
        noise = self.sample(self._hash(b"\x96" + seed_se, 2 * (16 * n + 64)))
        s, e1, e2 = (part.reshape(8, -1) for part in np.split(noise, [8 * n, 16 * n]))
        b_prime = s @ self.matrix(seed_a) + e1
        c = s @ self.unpack(b).reshape(n, 8) + e2 + self.encode(mu).reshape(8, 8)
        return self.pack(b_prime) + self.pack(c) + salt, k

    def _hash(self, message: bytes, size: int) -> bytes:
        return self._shake(message).digest(size)

    def matrix(self, seed: bytes) -> Matrix:
        n = self.n
        numbers = [i.to_bytes(2, "little") for i in range(n)]
        if self._generator == "shake":
            data = b"".join(hashlib.shake_128(i + seed).digest(2 * n) for i in numbers)
        elif self._generator == "aes":
            blocks = b"".join(i + j + bytes(12) for i in numbers for j in numbers[::8])
            data = Cipher(algorithms.AES(seed), modes.ECB()).encryptor().update(blocks)
        else:
            data = b"".join(
                keystreams(seed[:10], [seed[10:] + i + bytes(2) for i in numbers], 2 * n)
            )
        return _words(data).reshape(n, n)

    def sample(self, data: bytes) -> Matrix:
        words = _words(data)
        magnitude = ((words >> 1)[:, None] > np.array(self.table)).sum(axis=1)
        return np.where(words & 1, -magnitude, magnitude)

    def pack(self, matrix: Matrix) -> bytes:
        bits = matrix.reshape(-1, 1) >> np.arange(self.d)[::-1] & 1
        return np.packbits(bits.astype(np.uint8)).tobytes()

    def unpack(self, data: bytes) -> Matrix:
        bits = np.unpackbits(np.frombuffer(data, np.uint8)).reshape(-1, self.d)
        return bits @ (1 << np.arange(self.d, dtype=np.int64)[::-1])

    def encode(self, message: bytes) -> Matrix:
        number, b = int.from_bytes(message, "little"), self._b
        return np.array([(number >> (b * n)) % (1 << b) << (self.d - b) for n in range(64)])

    def decode(self, matrix: Matrix) -> bytes:
        step = self._q >> self._b
        digits = (matrix.ravel() + step // 2) % self._q // step
        number = sum(int(digit) << (self._b * n) for n, digit in enumerate(digits))
        return number.to_bytes(self._key, "little")
