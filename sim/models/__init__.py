"""The schemes in plain Python, written from their specifications. They are not constant-time."""

from typing import Protocol

from .frodo import FrodoKem
from .mlkem import MlKem

__all__ = ["Kem", "model"]


class Kem(Protocol):
    """A KEM on bytes. Coins are the scheme's random draws, joined in order."""

    def keygen(self, coins: bytes) -> tuple[bytes, bytes]:
        """The public key and the secret key."""
        ...

    def encaps(self, public_key: bytes, coins: bytes) -> tuple[bytes, bytes]:
        """The ciphertext and the shared secret."""
        ...

    def decaps(self, secret_key: bytes, ciphertext: bytes) -> bytes:
        """The shared secret."""
        ...


def model(name: str) -> Kem:
    """The model of a core, by the name that the catalog gives it."""
    return MlKem(name) if name.startswith("ml-kem") else FrodoKem(name)
