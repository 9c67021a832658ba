"""The packets of a masked operation, which follow from the fields of the secret key."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from ..masking.masks import SEED_BYTES
from ..masking.shared import SHARES
from ..stream.protocol import Field, Operation, Part
from .values import Secrecy

SEED = Field("mask_seed", SEED_BYTES, secret=True, random=True)


@dataclass(frozen=True)
class KeyField:
    name: str
    size: int
    secret: bool = False
    #: For a secret whose shares add: the modulus, and the bits that each number takes.
    modulus: int | None = None
    bits: int = 8
    #: For one of small signed numbers: the largest that a key may hold.
    bound: int | None = None

    @property
    def secrecy(self) -> Secrecy:
        if not self.secret:
            return Secrecy.PUBLIC
        return Secrecy.MODULAR if self.modulus else Secrecy.XOR


def masked_decaps(plain: Operation, key_fields: Sequence[KeyField]) -> Operation:
    """``plain``, whose secret key is ``key_fields`` in order, with its secrets in shares.

    All of share 0 goes before any of share 1, which keeps the two words of a value far apart.
    """
    key, ciphertext = plain.operands
    (result,) = plain.results
    offsets = accumulate((field.size for field in key_fields), initial=0)
    whole = [
        Field(f.name, f.size, f.secret, Part(key.name, offset, None, f.modulus, f.bits, f.bound))
        for f, offset in zip(key_fields, offsets, strict=False)
    ]

    def in_shares(*fields: Field) -> list[Field]:
        return [
            replace(f, name=f"{f.name}_share{share}", part=replace(f.part, share=share))
            for share in range(SHARES)
            for f in fields
            if f.part
        ]

    operands = (
        SEED,
        *(field for field in whole if not field.secret),
        *in_shares(*(field for field in whole if field.secret)),
        replace(ciphertext, part=Part(ciphertext.name, 0)),
    )
    results = in_shares(replace(result, part=Part(result.name, 0)))
    return Operation(plain.name, plain.code, operands, tuple(results), plain)
