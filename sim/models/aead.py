"""Authenticated encryption: from a key, a nonce, associated data and a text, to it sealed."""

from collections.abc import Callable, Iterator, Sequence
from functools import reduce

from .block_ciphers import aes, giftb, skinny
from .symmetric import ascon_permutation

__all__: list[str] = []


def _xor(first: bytes, *others: bytes) -> bytes:
    """As long as the first. A shorter one ends in zeros."""
    total = reduce(
        int.__xor__, (int.from_bytes(x[: len(first)], "little") for x in (first, *others))
    )
    return total.to_bytes(len(first), "little")


def _blocks(text: bytes, size: int = 16) -> list[bytes]:
    """An empty text is one empty block."""
    return [text[n : n + size] for n in range(0, len(text) or 1, size)]


def _marked(block: bytes, size: int = 16) -> bytes:
    return (block + b"\x80")[:size]


def _times_two(value: int, bits: int = 64, polynomial: int = 0x1B) -> int:
    return (value << 1) % (1 << bits) ^ polynomial * (value >> bits - 1)


def gift_cofb(key: bytes, nonce: bytes, data: bytes, text: bytes) -> bytes:
    y, sealed = giftb(key, nonce), b""
    offset = int.from_bytes(y[:8], "big")
    for blocks, is_text in [(_blocks(data), False), *[(_blocks(text), True)] * bool(text)]:
        for number, block in enumerate(blocks, start=1):
            if number < len(blocks):
                offset = _times_two(offset)
            else:
                for _ in range(1 + (len(block) < 16) + 2 * (not text)):
                    offset ^= _times_two(offset)
            sealed += _xor(block, y) * is_text
            turned = _times_two(int.from_bytes(y[:8], "big"), polynomial=1).to_bytes(8, "big")
            y = giftb(key, _xor(y[8:] + turned, _marked(block), offset.to_bytes(8, "big")))
    return sealed + y


def saeaes(key: bytes, nonce: bytes, data: bytes, text: bytes) -> bytes:
    def absorbed(state: bytes, string: bytes) -> tuple[bytes, bytes]:
        blocks, given = _blocks(string, 8), b""
        for number, block in enumerate(blocks, start=1):
            given += _xor(block, state)
            domain = (number == len(blocks)) * (1 if len(block) == 8 else 2)
            state = aes(key, _xor(state, _marked(block, 8), bytes(15) + bytes([domain])))
        return state, given

    state, _ = absorbed(bytes(16), data)
    tag, sealed = absorbed(aes(key, _xor(state, nonce + b"\3")), text)
    return sealed + tag


class _Romulus:
    def __init__(self, key: bytes) -> None:
        self._key, self.state, self.counter = key, bytes(16), 1

    def count(self) -> None:
        self.counter = _times_two(self.counter, 56, 0x95)

    def encrypt(self, tweak: bytes, domain: int) -> None:
        first = self.counter.to_bytes(7, "little") + bytes([domain]) + bytes(8)
        self.state = skinny(first + tweak + self._key, self.state)

    @staticmethod
    def padded(block: bytes) -> bytes:
        return (block.ljust(15, b"\0") + bytes([len(block)]))[:16]

    @property
    def output(self) -> bytes:
        return bytes(x >> 1 | (x ^ x << 7) & 0x80 for x in self.state)

    def rho(self, block: bytes) -> bytes:
        given, self.state = _xor(block, self.output), _xor(self.state, self.padded(block))
        self.count()
        return given

    def absorb(self, blocks: Sequence[tuple[bytes, int]]) -> None:
        """Each has its domain. They take turns to enter the state and the tweak."""
        for number, (block, domain) in enumerate(blocks):
            if number % 2:
                self.encrypt(self.padded(block), domain)
                self.count()
            else:
                self.rho(block)


def romulus_n(key: bytes, nonce: bytes, data: bytes, text: bytes) -> bytes:
    r, a, m, sealed = _Romulus(key), _blocks(data), _blocks(text), b""
    r.absorb([(block, 8) for block in a])
    r.encrypt(nonce, 24 if len(a[-1]) == 16 else 26)
    r.counter = 1
    for number, block in enumerate(m, start=1):
        sealed += r.rho(block)
        r.encrypt(nonce, 4 if number < len(m) else 20 if len(block) == 16 else 21)
    return sealed + r.output


def romulus_m(key: bytes, nonce: bytes, data: bytes, text: bytes) -> bytes:
    r, a, m, sealed = _Romulus(key), _blocks(data), _blocks(text), b""
    r.absorb([*((block, 40) for block in a), *((block, 44) for block in m)])
    flags = len(m[-1]) < 16, len(a[-1]) < 16, len(m) % 2 == 0, len(a) % 2 == 0
    r.encrypt(nonce, 48 + sum(flag << n for n, flag in enumerate(flags)))
    r.state, r.counter = (tag := r.output), 1
    for block in m:
        r.encrypt(nonce, 36)
        sealed += r.rho(block)
    return sealed + tag


def skinny_aead(key: bytes, nonce: bytes, data: bytes, text: bytes, rounds: int = 40) -> bytes:
    """Its member M1, which has 56 rounds, or M1+."""

    def tweaks() -> Iterator[bytes]:
        counter = 1
        while True:
            yield counter.to_bytes(15, "little")
            counter = _times_two(counter)

    def encrypt(tweak: bytes, domain: int, block: bytes) -> bytes:
        return skinny(tweak + bytes([domain]) + nonce + key, block.ljust(16, b"\0"), rounds)

    counters, sealed, checksum = tweaks(), b"", bytes(16)
    for block in filter(None, _blocks(text)):
        checksum, tweak = _xor(checksum, _marked(block)), next(counters)
        whole = len(block) == 16
        sealed += encrypt(tweak, 0, block) if whole else _xor(block, encrypt(tweak, 1, b""))
    tag = encrypt(next(counters), 5 if len(text) % 16 else 4, checksum)
    for tweak, block in zip(tweaks(), filter(None, _blocks(data)), strict=False):
        tag = _xor(tag, encrypt(tweak, 2 if len(block) == 16 else 3, _marked(block)))
    return sealed + tag


def ascon_aead128(key: bytes, nonce: bytes, data: bytes, text: bytes) -> bytes:
    def permuted(state: bytes, rounds: int) -> bytes:
        words = (int.from_bytes(word, "little") for word in _blocks(state, 8))
        return b"".join(x.to_bytes(8, "little") for x in ascon_permutation(*words, rounds=rounds))

    initial = (0x00001000808C0001).to_bytes(8, "little")
    state, sealed = _xor(permuted(initial + key + nonce, 12), bytes(24) + key), b""
    for block in _blocks(data + b"\1") if data else ():
        state = permuted(_xor(state, block), 8)
    state = _xor(state, bytes(39) + b"\x80")
    for number, block in enumerate(_blocks(text + b"\1")):
        state = _xor(permuted(state, 8) if number else state, block)
        sealed += state[:16]
    return sealed[: len(text)] + _xor(key, permuted(_xor(state, bytes(16) + key), 12)[24:])


AEADS: dict[str, Callable[[bytes, bytes, bytes, bytes], bytes]] = {
    "ascon-aead128": ascon_aead128,
    "gift-cofb": gift_cofb,
    "saeaes": saeaes,
    "romulus-n": romulus_n,
    "romulus-m": romulus_m,
    "skinny-aead-m1-plus": skinny_aead,
}
