"""The schemes in plain Python, written from their specifications. They are not constant-time."""

from typing import Protocol

from .frodo import FrodoKem
from .hila5 import Hila5
from .kyber import Kyber
from .mlkem import MlKem
from .newhope import NewHopeCca, NewHopeCpa, NewHopeUsenix
from .saber import Saber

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
    match name.split("-"):
        case ["ml", "kem", _]:
            return MlKem(name)
        case ["kyber", *_]:
            return Kyber(name)
        case ["lightsaber" | "saber" | "firesaber"]:
            return Saber(name)
        case ["newhope", "usenix"]:
            return NewHopeUsenix()
        case ["newhope", n, version]:
            return {"cpa": NewHopeCpa, "cca": NewHopeCca}[version](int(n))
        case ["hila5"]:
            return Hila5()
        case _:
            return FrodoKem(name)
