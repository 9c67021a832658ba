"""The ``randombytes`` of NIST's known-answer programs: AES-256 CTR_DRBG without derivation."""

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

__all__: list[str] = []

SEED_BYTES = 48
#: The bytes of the first message, and by how many each next one is longer.
MESSAGE_STEP = 33


class Drbg:
    def __init__(self, seed: bytes) -> None:
        self._key, self._counter = bytes(32), 0
        self._update(seed)

    def random_bytes(self, size: int) -> bytes:
        output = self._blocks(-(-size // 16))[:size]
        self._update(bytes(SEED_BYTES))
        return output

    def _blocks(self, count: int) -> bytes:
        counters = [(self._counter + n + 1) % (1 << 128) for n in range(count)]
        self._counter = (self._counter + count) % (1 << 128)
        cipher = Cipher(algorithms.AES(self._key), modes.ECB()).encryptor()
        return cipher.update(b"".join(counter.to_bytes(16, "big") for counter in counters))

    def _update(self, data: bytes) -> None:
        mixed = bytes(a ^ b for a, b in zip(self._blocks(3), data, strict=True))
        self._key, self._counter = mixed[:32], int.from_bytes(mixed[32:], "big")


def record_seed(count: int) -> bytes:
    """The ``seed`` of record ``count`` in every known-answer file of a KEM."""
    generator = Drbg(bytes(range(SEED_BYTES)))
    return [generator.random_bytes(SEED_BYTES) for _ in range(count + 1)][-1]


def record_seed_and_message(count: int) -> tuple[bytes, bytes]:
    """The same for a signature scheme, whose files draw a longer message after each seed."""
    generator = Drbg(bytes(range(SEED_BYTES)))
    sizes = ((SEED_BYTES, MESSAGE_STEP * (n + 1)) for n in range(count + 1))
    return [(generator.random_bytes(a), generator.random_bytes(b)) for a, b in sizes][-1]
