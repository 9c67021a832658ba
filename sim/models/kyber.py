"""Kyber of round 3, which differs from ML-KEM only in its hashing and in having no key checks."""

from . import symmetric
from .mlkem import MlKem

__all__: list[str] = []


class Kyber(MlKem):
    def __init__(self, name: str) -> None:
        _, size, *variant = name.split("-")
        super().__init__(f"ml-kem-{size}")
        self.key_suffix = b""
        if variant == ["90s"]:
            self.h = self.kdf = symmetric.fixed("sha256")
            self.g = symmetric.fixed("sha512")
            self.prf = self.xof = symmetric.aes_256_ctr
        elif variant == ["turbo"]:
            self.h = self.g = self.kdf = self.prf = symmetric.turboshake(256, 0x07)
            self.xof = symmetric.turboshake(128, 0x07)
        elif variant == ["ascon"]:
            self.h = self.g = self.kdf = self.prf = self.xof = symmetric.ascon_xof_v12

    def encaps(self, public_key: bytes, coins: bytes) -> tuple[bytes, bytes]:
        m = self.h(coins, 32)
        derived = self.g(m + self.h(public_key, 32), 64)
        ciphertext = self._encrypt(public_key, m, derived[32:])
        return ciphertext, self.kdf(derived[:32] + self.h(ciphertext, 32), 32)

    def decaps(self, secret_key: bytes, ciphertext: bytes) -> bytes:
        key = self._reencrypted_key(secret_key, ciphertext) or secret_key[-32:]
        return self.kdf(key + self.h(ciphertext, 32), 32)
