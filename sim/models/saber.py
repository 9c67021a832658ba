"""Saber of round 3, with schoolbook products."""

import hashlib

import numpy as np

from .fields import binomial, byte_decode, byte_encode
from .symmetric import shake128

__all__: list[str] = []

#: l, mu and epsilon_T.
_SETS = {"lightsaber": (2, 10, 3), "saber": (3, 8, 4), "firesaber": (4, 6, 6)}
_N, _EQ, _EP = 256, 13, 10
_H1 = 1 << _EQ - _EP - 1


def _h(message: bytes) -> bytes:
    return hashlib.sha3_256(message).digest()


def _unpack(data: bytes, bits: int) -> np.ndarray:
    return np.array(byte_decode(data, bits), np.int64).reshape(-1, _N)


def _pack(values: np.ndarray, bits: int) -> bytes:
    return byte_encode((values % (1 << bits)).ravel().tolist(), bits)


def _dot(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    whole = sum(np.append(np.convolve(f, g), 0) for f, g in zip(left, right, strict=True))
    return np.subtract(*np.split(np.asarray(whole), 2))


class Saber:
    def __init__(self, name: str) -> None:
        self.rank, self.mu, self.t_bits = _SETS[name]

    def keygen(self, coins: bytes) -> tuple[bytes, bytes]:
        seed, s = shake128(coins[:32], 32), self._secret(coins[32:64])
        public_key = self._rounded(self._matrix(seed).transpose(1, 0, 2), s) + seed
        return public_key, _pack(s, _EQ) + public_key + _h(public_key) + coins[64:]

    def encaps(self, public_key: bytes, coins: bytes) -> tuple[bytes, bytes]:
        m = _h(coins)
        derived = hashlib.sha3_512(m + _h(public_key)).digest()
        ciphertext = self._encrypt(public_key, m, derived[32:])
        return ciphertext, _h(derived[:32] + _h(ciphertext))

    def decaps(self, secret_key: bytes, ciphertext: bytes) -> bytes:
        size, cut = self.rank * _N * _EQ // 8, self.rank * _N * _EP // 8
        v = _dot(_unpack(ciphertext[:cut], _EP), _unpack(secret_key[:size], _EQ))
        h2 = (1 << _EP - 2) - (1 << _EP - self.t_bits - 1) + _H1
        c = _unpack(ciphertext[cut:], self.t_bits) << _EP - self.t_bits
        m = _pack((v + h2 - c) >> _EP - 1, 1)
        derived = hashlib.sha3_512(m + secret_key[-64:-32]).digest()
        same = self._encrypt(secret_key[size:-64], m, derived[32:]) == ciphertext
        return _h((derived[:32] if same else secret_key[-32:]) + _h(ciphertext))

    def _matrix(self, seed: bytes) -> np.ndarray:
        stream = shake128(seed, self.rank**2 * _N * _EQ // 8)
        return _unpack(stream, _EQ).reshape(self.rank, self.rank, _N)

    def _secret(self, seed: bytes) -> np.ndarray:
        stream = shake128(seed, self.rank * _N * self.mu // 8)
        return np.array(binomial(stream, self.mu // 2)).reshape(-1, _N)

    def _rounded(self, matrix: np.ndarray, s: np.ndarray) -> bytes:
        return _pack(np.array([_dot(row, s) + _H1 for row in matrix]) >> _EQ - _EP, _EP)

    def _encrypt(self, public_key: bytes, m: bytes, r: bytes) -> bytes:
        s = self._secret(r)
        v = _dot(_unpack(public_key[:-32], _EP), s) + _H1 - (_unpack(m, 1) << _EP - 1)
        c = _pack(v >> _EP - self.t_bits, self.t_bits)
        return self._rounded(self._matrix(public_key[-32:]), s) + c
