"""Hashes and stream ciphers, each as a function of a message and the bytes to give."""

import hashlib
from collections.abc import Callable

from Cryptodome.Hash import TurboSHAKE128, TurboSHAKE256
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

__all__: list[str] = []

Digest = Callable[[bytes, int], bytes]

_WORD = (1 << 64) - 1


def fixed(name: str) -> Digest:
    """One of ``hashlib``'s hashes, whose digest has just one size."""
    return lambda message, size: hashlib.new(name, message).digest()[:size]


def shake128(message: bytes, size: int) -> bytes:
    return hashlib.shake_128(message).digest(size)


def shake256(message: bytes, size: int) -> bytes:
    return hashlib.shake_256(message).digest(size)


def turboshake(strength: int, domain: int) -> Digest:
    module = {128: TurboSHAKE128, 256: TurboSHAKE256}[strength]
    return lambda message, size: module.new(data=message, domain=domain).read(size)


def aes_256_ctr(message: bytes, size: int) -> bytes:
    """The message is the key, and then the start of the first counter block."""
    cipher = Cipher(algorithms.AES(message[:32]), modes.CTR(message[32:].ljust(16, b"\0")))
    return cipher.encryptor().update(bytes(size))


def chacha20(message: bytes, size: int) -> bytes:
    """The message is the key, and then the original cipher's nonce of 8 bytes."""
    cipher = Cipher(algorithms.ChaCha20(message[:32], bytes(8) + message[32:]), None)
    return cipher.encryptor().update(bytes(size))


def ascon_permutation(*words: int, rounds: int = 12) -> tuple[int, ...]:
    def spread(x: int, first: int, second: int) -> int:
        doubled = (x & _WORD) * (1 + (1 << 64))
        return (doubled ^ doubled >> first ^ doubled >> second) & _WORD

    x0, x1, x2, x3, x4 = words
    for r in range(12 - rounds, 12):
        x2 ^= (15 - r) << 4 | r
        # The S-box's algebraic normal form, from SP 800-232.
        x0, x1, x2, x3, x4 = (
            spread(x4 & x1 ^ x3 ^ x2 & x1 ^ x2 ^ x1 & x0 ^ x1 ^ x0, 19, 28),
            spread(x4 ^ x3 & x2 ^ x3 & x1 ^ x3 ^ x2 & x1 ^ x2 ^ x1 ^ x0, 61, 39),
            spread(~(x4 & x3 ^ x4 ^ x2 ^ x1), 1, 6),
            spread(x4 & x0 ^ x4 ^ x3 & x0 ^ x3 ^ x2 ^ x1 ^ x0, 10, 17),
            spread(x4 & x1 ^ x4 ^ x3 ^ x1 & x0 ^ x1, 7, 41),
        )
    return x0, x1, x2, x3, x4


def _ascon(initial: int, *, big_endian: bool = False) -> Digest:
    order, marker = ("big", b"\x80") if big_endian else ("little", b"\x01")

    def digest(message: bytes, size: int) -> bytes:
        padded, output = message + marker + bytes(7 - len(message) % 8), b""
        x0, *rest = ascon_permutation(initial, 0, 0, 0, 0)
        for n in range(0, len(padded), 8):
            x0, *rest = ascon_permutation(x0 ^ int.from_bytes(padded[n : n + 8], order), *rest)
        while len(output) < size:
            output += x0.to_bytes(8, order)
            x0, *rest = ascon_permutation(x0, *rest)
        return output[:size]

    return digest


ascon_hash256 = _ascon(0x0000080100CC0002)
ascon_xof128 = _ascon(0x0000080000CC0003)
ascon_xof_v12 = _ascon(0x00400C0000000000, big_endian=True)
