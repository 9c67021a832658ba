"""AES-128, GIFT-128 and Skinny-128-384, a cell at a time as their specifications have them."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

__all__: list[str] = []


def aes(key: bytes, block: bytes) -> bytes:
    return Cipher(algorithms.AES(key), modes.ECB()).encryptor().update(block)


def _round_constants() -> Iterator[int]:
    c = 0
    while True:
        yield (c := c << 1 & 0x3F | (c >> 5 ^ c >> 4 ^ 1) & 1)


_GIFT_SBOX = [int(digit, 16) for digit in "1a4c6f392db7508e"]
_GIFT_PLACES = [4 * (n // 16) + 32 * ((3 * (n % 16 // 4) + n % 4) % 4) + n % 4 for n in range(128)]
#: For each nibble and value, its bits after SubCells and PermBits.
_GIFT_MOVED = [
    [sum((y >> bit & 1) << _GIFT_PLACES[4 * n + bit] for bit in range(4)) for y in _GIFT_SBOX]
    for n in range(32)
]


def _spaced(word: int) -> int:
    """A bit for each nibble."""
    return int(f"{word:b}", 16)


def _gift(key: bytes, state: int) -> int:
    k = [int.from_bytes(key[n : n + 2], "big") for n in range(14, -1, -2)]
    for constant in islice(_round_constants(), 40):
        state = sum(moved[state >> 4 * n & 15] for n, moved in enumerate(_GIFT_MOVED))
        state ^= _spaced(k[5] << 16 | k[4]) << 2 ^ _spaced(k[1] << 16 | k[0]) << 1
        state ^= 1 << 127 ^ _spaced(constant) << 3
        k = [*k[2:], k[0] * 0x10001 >> 12 & 0xFFFF, k[1] * 0x10001 >> 2 & 0xFFFF]
    return state


def gift(key: bytes, block: bytes) -> bytes:
    return _gift(key, int.from_bytes(block, "big")).to_bytes(16, "big")


def giftb(key: bytes, block: bytes) -> bytes:
    """The block is four big-endian slices."""
    slices = (int.from_bytes(block[4 * n : 4 * n + 4], "big") for n in range(4))
    bits = f"{_gift(key, sum(_spaced(word) << n for n, word in enumerate(slices))):0128b}"
    return b"".join(int(bits[3 - n :: 4], 2).to_bytes(4, "big") for n in range(4))


def _skinny_sbox(value: int) -> int:
    x7, x6, x5, x4, x3, x2, x1, x0 = map(int, f"{value:08b}")
    for step in range(4):
        x4 ^= 1 ^ (x7 | x6)
        x0 ^= 1 ^ (x3 | x2)
        if step < 3:
            x7, x6, x5, x4, x3, x2, x1, x0 = x2, x1, x7, x6, x4, x0, x3, x5
    return int(f"{x7}{x6}{x5}{x4}{x3}{x1}{x2}{x0}", 2)


SKINNY_SBOX = [_skinny_sbox(value) for value in range(256)]
_SKINNY_INVERSE = [SKINNY_SBOX.index(value) for value in range(256)]
_SHIFT_ROWS = (0, 1, 2, 3, 7, 4, 5, 6, 10, 11, 8, 9, 13, 14, 15, 12)
_TWEAKEY_ORDER = (9, 15, 8, 13, 10, 14, 12, 11, 0, 1, 2, 3, 4, 5, 6, 7)


def _skinny_keys(key: bytes, rounds: int) -> Iterator[list[int]]:
    """What each round adds to the state, with its constants."""
    parts = [list(key[n : n + 16]) for n in (0, 16, 32)]
    for constant in islice(_round_constants(), rounds):
        added = [a ^ b ^ c for a, b, c in zip(*parts, strict=True)][:8] + [2] + [0] * 7
        added[0] ^= constant & 15
        added[4] ^= constant >> 4
        yield added
        _, second, third = parts = [[part[n] for n in _TWEAKEY_ORDER] for part in parts]
        second[:8] = (x << 1 & 0xFF | (x >> 7 ^ x >> 5) & 1 for x in second[:8])
        third[:8] = (x >> 1 | ((x ^ x >> 6) & 1) << 7 for x in third[:8])


def skinny(key: bytes, block: bytes, rounds: int = 40) -> bytes:
    """The key is TK1, TK2 and TK3."""
    state = list(block)
    for added in _skinny_keys(key, rounds):
        shifted = [SKINNY_SBOX[state[n]] ^ added[n] for n in _SHIFT_ROWS]
        for column in range(4):
            a, b, c, d = shifted[column::4]
            state[column::4] = a ^ c ^ d, a, b ^ c, a ^ c
    return bytes(state)


def skinny_inverse(key: bytes, block: bytes, rounds: int = 40) -> bytes:
    state = list(block)
    for added in reversed(list(_skinny_keys(key, rounds))):
        for column in range(4):
            a, b, c, d = state[column::4]
            state[column::4] = b, b ^ c ^ d, b ^ d, a ^ d
        state = [_SKINNY_INVERSE[state[_SHIFT_ROWS.index(n)] ^ added[n]] for n in range(16)]
    return bytes(state)


#: Each takes a key and a block.
BLOCK_CIPHERS: dict[str, Callable[[bytes, bytes], bytes]] = {
    "aes-128": aes,
    "giftb-128": giftb,
    "skinny-128-384": partial(skinny, rounds=56),
    "skinny-128-384-plus": skinny,
}
