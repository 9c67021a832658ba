"""NewHope: NIST's version of 2020, and the key exchange of 2016."""

import hashlib
from collections.abc import Sequence

from .fields import binomial, byte_decode, byte_encode
from .ntt import intt, ntt
from .rlwe import Q, pack, plus, times, uniform, unpack
from .symmetric import chacha20, shake128, shake256

__all__: list[str] = []

_ROOTS = {512: 10968, 1024: 7}


def _reversed(f: Sequence[int]) -> list[int]:
    bits = len(f).bit_length() - 1
    return [f[int(f"{n:0{bits}b}"[::-1], 2)] for n in range(len(f))]


class _RingLwe:
    def __init__(self, n: int) -> None:
        self.n, self.size = n, n * 14 // 8

    def public_polynomial(self, seed: bytes) -> list[int]:
        raise NotImplementedError

    def _noise(self, seed: bytes, nonce: int) -> list[int]:
        raise NotImplementedError

    def _sample(self, seed: bytes, noise_seed: bytes) -> tuple[bytes, list[int]]:
        """a s + e as bytes, and s, both transformed."""
        s, e = (
            _reversed(ntt(_reversed(self._noise(noise_seed, nonce)), q=Q, root=_ROOTS[self.n]))
            for nonce in (0, 1)
        )
        return pack(plus(times(self.public_polynomial(seed), s), e)), s

    def _product(self, packed: bytes, s: Sequence[int]) -> list[int]:
        return intt(_reversed(times(unpack(packed[: self.size]), s)), q=Q, root=_ROOTS[self.n])

    def expand_keys(self, seed: bytes, noise_seed: bytes, z: bytes = b"") -> tuple[bytes, bytes]:
        b, s = self._sample(seed, noise_seed)
        return b + seed, pack(s)

    def _respond(self, public_key: bytes, noise_seed: bytes) -> tuple[bytes, list[int]]:
        u, s = self._sample(public_key[-32:], noise_seed)
        return u, plus(self._product(public_key, s), self._noise(noise_seed, 2))


class NewHopeCpa(_RingLwe):
    def keygen(self, coins: bytes) -> tuple[bytes, bytes]:
        seeds = shake256(b"\x01" + coins[:32], 64)
        return self.expand_keys(seeds[:32], seeds[32:], coins[32:])

    def encaps(self, public_key: bytes, coins: bytes) -> tuple[bytes, bytes]:
        seeds = shake256(b"\x02" + coins, 64)
        return self._encrypt(public_key, seeds[:32], seeds[32:]), shake256(seeds[:32], 32)

    def decaps(self, secret_key: bytes, ciphertext: bytes) -> bytes:
        return shake256(self._decrypt(secret_key, ciphertext), 32)

    def public_polynomial(self, seed: bytes) -> list[int]:
        return [x for n in range(self.n // 64) for x in uniform(shake128, seed + bytes([n]), 64)]

    def _noise(self, seed: bytes, nonce: int) -> list[int]:
        runs = (shake256(seed + bytes([nonce, n]), 128) for n in range(self.n // 64))
        return binomial(b"".join(runs), 8)

    def _encrypt(self, public_key: bytes, m: bytes, noise_seed: bytes) -> bytes:
        u, v = self._respond(public_key, noise_seed)
        v = plus(v, [Q // 2 * bit for bit in byte_decode(m, 1)] * (self.n // 256))
        return u + byte_encode([(8 * x + Q // 2) // Q % 8 for x in v], 3)

    def _decrypt(self, s: bytes, ciphertext: bytes) -> bytes:
        v = [-((c * Q + 4) >> 3) for c in byte_decode(ciphertext[self.size :], 3)]
        noisy = plus(self._product(ciphertext, unpack(s)), v)
        sums = [sum(abs(x - Q // 2) for x in noisy[i::256]) for i in range(256)]
        return byte_encode([total < (Q if self.n == 1024 else Q // 2) for total in sums], 1)


class NewHopeCca(NewHopeCpa):
    def expand_keys(self, seed: bytes, noise_seed: bytes, z: bytes = b"") -> tuple[bytes, bytes]:
        public_key, s = super().expand_keys(seed, noise_seed)
        return public_key, s + public_key + shake256(public_key, 32) + z

    def encaps(self, public_key: bytes, coins: bytes) -> tuple[bytes, bytes]:
        ciphertext, key = self._seal(
            public_key, shake256(b"\x04" + coins, 32), shake256(public_key, 32)
        )
        return ciphertext, shake256(key + shake256(ciphertext, 32), 32)

    def decaps(self, secret_key: bytes, ciphertext: bytes) -> bytes:
        m = self._decrypt(secret_key[: self.size], ciphertext[:-32])
        again, key = self._seal(secret_key[self.size : -64], m, secret_key[-64:-32])
        key = key if again == ciphertext else secret_key[-32:]
        return shake256(key + shake256(ciphertext, 32), 32)

    def _seal(self, public_key: bytes, m: bytes, h: bytes) -> tuple[bytes, bytes]:
        derived = shake256(b"\x08" + m + h, 96)
        return self._encrypt(public_key, m, derived[32:64]) + derived[64:], derived[:32]


def help_rec(v: Sequence[int], bit: int) -> list[int]:
    """The hints for four coefficients: Algorithm CVP of the paper, in whole numbers."""
    x = [8 * each + 4 * bit for each in v]
    v0, v1 = [(y + Q) // (2 * Q) for y in x], [y // (2 * Q) for y in x]
    k = int(sum(abs(y - 2 * Q * near) for y, near in zip(x, v0, strict=True)) >= 2 * Q)
    *rest, last = v1 if k else v0
    return [*((near - last) % 4 for near in rest), (k + 2 * last) % 4]


def rec(v: Sequence[int], hints: Sequence[int]) -> int:
    *rest, last = hints
    x = [8 * y - Q * h for y, h in zip(v, [*(2 * h + last for h in rest), last], strict=True)]
    return int(sum(min(y % (8 * Q), -y % (8 * Q)) for y in x) < 8 * Q)


class NewHopeUsenix(_RingLwe):
    def __init__(self) -> None:
        super().__init__(1024)

    def keygen(self, coins: bytes) -> tuple[bytes, bytes]:
        return self.expand_keys(hashlib.sha3_256(coins[:32]).digest(), coins[32:])

    def encaps(self, public_key: bytes, coins: bytes) -> tuple[bytes, bytes]:
        u, v = self._respond(public_key, coins)
        bits = byte_decode(chacha20(coins + bytes(7) + b"\x03", 32), 1)
        groups = [help_rec(v[i::256], bit) for i, bit in enumerate(bits)]
        hints = [group[quarter] for quarter in range(4) for group in groups]
        return u + byte_encode(hints, 2), self._key(v, hints)

    def decaps(self, secret_key: bytes, ciphertext: bytes) -> bytes:
        v = self._product(ciphertext, unpack(secret_key))
        return self._key(v, byte_decode(ciphertext[self.size :], 2))

    def public_polynomial(self, seed: bytes) -> list[int]:
        return uniform(shake128, seed, self.n)

    def _noise(self, seed: bytes, nonce: int) -> list[int]:
        return binomial(chacha20(seed + bytes([nonce]) + bytes(7), 4 * self.n), 16)

    def _key(self, v: list[int], hints: list[int]) -> bytes:
        bits = [rec(v[i::256], hints[i::256]) for i in range(256)]
        return hashlib.sha3_256(byte_encode(bits, 1)).digest()
