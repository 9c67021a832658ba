"""HILA5, version 1.0."""

import hashlib
from collections.abc import Sequence

from .fields import byte_decode, byte_encode
from .ntt import intt, ntt
from .rlwe import Q, pack, plus, times, uniform, unpack
from .symmetric import shake256

__all__: list[str] = []

_N, _ROOT, _SIZE, _PAYLOAD = 1024, 1945, 1792, 496
#: For each of XE5's checks, the key bits that it covers.
CHECKS = [
    *(range(16 * n, 16 * n + 16) for n in range(16)),
    *(range(n, 256, step) for step in (16, 17, 31, 19, 29, 23, 25, 27, 37) for n in range(step)),
]


class UnsuitableCoins(ValueError):
    """Encapsulation must be tried again, with a new secret."""


def _h(message: bytes) -> bytes:
    return hashlib.sha3_256(message).digest()


def _noise(coins: bytes) -> list[int]:
    return ntt([27 * (x.bit_count() - 16) for x in byte_decode(coins, 32)], q=Q, root=_ROOT)


def _sample(seed: bytes, coins: bytes) -> tuple[bytes, list[int]]:
    s, e = _noise(coins[: 4 * _N]), _noise(coins[4 * _N : 8 * _N])
    return pack(plus(times(uniform(shake256, seed, _N), s), e)), s


def shared_polynomial(packed: bytes, s: Sequence[int]) -> list[int]:
    return [y * pow(27, -2, Q) % Q for y in intt(times(unpack(packed), s), q=Q, root=_ROOT)]


def _xor(*words: Sequence[int]) -> list[int]:
    return [sum(column) % 2 for column in zip(*words, strict=True)]


def _parities(key: Sequence[int]) -> list[int]:
    return [sum(key[n] for n in check) % 2 for check in CHECKS]


def _secret(key_hash: bytes, ciphertext: bytes, key: Sequence[int]) -> bytes:
    return _h(b"HILA5v10" + key_hash + _h(ciphertext) + byte_encode(key, 1))


class Hila5:
    def keygen(self, coins: bytes) -> tuple[bytes, bytes]:
        a, s = _sample(coins[-32:], coins)
        return coins[-32:] + a, pack(s) + _h(coins[-32:] + a)

    def encaps(self, public_key: bytes, coins: bytes) -> tuple[bytes, bytes]:
        b, s = _sample(public_key[:32], coins)
        y = shared_polynomial(public_key[32:], s)
        chosen = [n for n in range(_N) if abs(y[n] % (Q // 4) - Q // 8) <= 799][:_PAYLOAD]
        if len(chosen) < _PAYLOAD:
            raise UnsuitableCoins(f"only {len(chosen)} coefficients are safe")
        quarters = [4 * y[n] // Q for n in chosen]
        payload, selected = [t >> 1 for t in quarters], set(chosen)
        bits = [int(n in selected) for n in range(_N)] + [t & 1 for t in quarters]
        ciphertext = b + byte_encode(bits + _xor(payload[256:], _parities(payload)), 1)
        return ciphertext, _secret(_h(public_key), ciphertext, payload[:256])

    def decaps(self, secret_key: bytes, ciphertext: bytes) -> bytes:
        y = shared_polynomial(ciphertext[:_SIZE], unpack(secret_key[:_SIZE]))
        bits = byte_decode(ciphertext[_SIZE:], 1)
        chosen = [n for n in range(_N) if bits[n]][:_PAYLOAD]
        if len(chosen) < _PAYLOAD:
            raise ValueError(f"the ciphertext selects only {len(chosen)} coefficients")
        shifted = (
            y[n] + Q // 8 - Q // 4 * hint for n, hint in zip(chosen, bits[_N:], strict=False)
        )
        payload, votes = [2 * (x % Q) // Q for x in shifted], [0] * 256
        failed = _xor(payload[256:], _parities(payload), bits[_N + _PAYLOAD :])
        for check, wrong in zip(CHECKS, failed, strict=True):
            for n in check:
                votes[n] += wrong
        key = _xor(payload[:256], [count >= 6 for count in votes])
        return _secret(secret_key[_SIZE:], ciphertext, key)
