"""ML-KEM's parameter sets, from FIPS 203."""

from dataclasses import dataclass

from ...poly.ring import Ring, ring
from ...stream.protocol import Operation, kem_operations

__all__: list[str] = []

#: The size of every seed, hash and message, and of the shared secret.
SEED_BYTES = 32
RING = ring(n=256, q=3329, root=17)


@dataclass(frozen=True, kw_only=True)
class Parameters:
    k: int
    eta1: int
    eta2: int = 2
    du: int
    dv: int
    ring: Ring = RING

    @property
    def name(self) -> str:
        return f"ML-KEM-{self.k * self.ring.n}"

    def packed(self, bits: int) -> int:
        """The bytes of a polynomial in fields of ``bits`` bits."""
        return self.ring.n * bits // 8

    @property
    def vector_bytes(self) -> int:
        return self.k * self.packed(self.ring.modulus.bits)

    @property
    def operations(self) -> tuple[Operation, ...]:
        return kem_operations(
            public_key=self.vector_bytes + SEED_BYTES,
            secret_key=2 * self.vector_bytes + 3 * SEED_BYTES,
            ciphertext=self.k * self.packed(self.du) + self.packed(self.dv),
            shared_secret=SEED_BYTES,
            keygen_coins=2 * SEED_BYTES,
            encaps_coins=SEED_BYTES,
        )


PARAMETER_SETS = (
    Parameters(k=2, eta1=3, du=10, dv=4),
    Parameters(k=3, eta1=2, du=10, dv=4),
    Parameters(k=4, eta1=2, du=11, dv=5),
)
