"""SNEIK v1.1: the permutation, SNEIKEN, SNEIKHA and SNEIGEN."""

import struct

__all__: list[str] = []

_STATE, _TAG = 64, 8
_CONSTANTS = bytes.fromhex("EFE0D9D6BAB58C83")
_LAST, _FULL, _DATA, _KEY, _DIGEST, _TEXT = 0x01, 0x02, 0x10, 0x20, 0x40, 0x70


def _turned(x: int, *places: int) -> int:
    """The XOR of ``x`` rotated left by each of ``places``."""
    result = 0
    for n in places:
        result ^= (x % 2**32 * (2**32 + 1)) >> 32 - n
    return result % 2**32


def permute(state: bytes, domain: int, rounds: int) -> bytes:
    s = list(struct.unpack("<16I", state))
    for constant in _CONSTANTS[:rounds]:
        s[0] ^= constant
        s[1] ^= domain
        for i in range(16):
            t = _turned(s[i] + s[i - 1], 0, 24, 25) ^ _turned(s[i - 2], 1)
            s[i] = _turned(t + s[i - 14], 0, 9, 17) ^ s[i - 15]
    return struct.pack("<16I", *s)


def _absorb(
    state: bytes, message: bytes, domain: int, rate: int, rounds: int
) -> tuple[bytes, bytes]:
    """The state after a whole domain, and the message XOR the bytes that it met."""
    padded, sums = message + b"\x01", b""
    for at in range(0, len(padded), rate):
        block = padded[at : at + rate].ljust(_STATE, b"\0")
        mixed, last = (
            bytearray(a ^ b for a, b in zip(state, block, strict=True)),
            at + rate >= len(padded),
        )
        sums += mixed[:rate]
        mixed[rate - 1] ^= 0x80 * (last and not domain & _FULL)
        state = permute(bytes(mixed), domain | _LAST * last, rounds)
    return state, sums[: len(message)]


def encrypt(key: bytes, nonce: bytes, data: bytes, plaintext: bytes) -> bytes:
    rate, rounds = {16: (48, 6), 24: (40, 7), 32: (32, 8)}[len(key)]
    opening = b"ae" + bytes([rate, len(key), len(nonce), _TAG]) + key + nonce
    state, _ = _absorb(bytes(_STATE), opening, _KEY | _FULL, _STATE, rounds)
    state, _ = _absorb(state, data, _DATA | _FULL, _STATE, rounds)
    state, ciphertext = _absorb(state, plaintext, _TEXT, rate, rounds)
    return ciphertext + state[:_TAG]


def _sponge(message: bytes, size: int, rate: int, rounds: int) -> bytes:
    (state, _), output = _absorb(bytes(_STATE), message, _DATA, rate, rounds), b""
    while len(output) < size:
        output, state = output + state[:rate], permute(state, _DIGEST, rounds)
    return output[:size]


def sneikha(message: bytes, size: int) -> bytes:
    return _sponge(message, size, _STATE - size, 8)


def sneigen(strength_bytes: int, seed: bytes, size: int) -> bytes:
    return _sponge(seed, size, *{16: (48, 3), 24: (40, 4), 32: (32, 5)}[strength_bytes])
