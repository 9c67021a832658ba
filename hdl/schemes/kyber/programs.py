"""Kyber's programs: ML-KEM's encryption, in the older transform."""

from ...poly.program import DECODER
from ...stream.slots import Slot, move
from ...symmetric.sponge import SpongeFunction
from ..lattice.masked_program import TransformShare
from ..lattice.transform import TransformProgram
from ..mlkem.encryption import EncryptionProgram
from ..mlkem.parameters import Parameters

__all__: list[str] = []


class KyberProgram(EncryptionProgram, TransformProgram):
    def __init__(self, parameters: Parameters) -> None:
        super().__init__(parameters)
        self._transform = parameters.transform
        self._overlaps &= isinstance(parameters.symmetric.prf, SpongeFunction)

    def _encrypt_stored(self, vector: Slot, seed: Slot, m: Slot, r: Slot) -> None:
        self._seed_matrix(seed)
        self._encrypt(r)
        self.run(move(vector, DECODER), move(m, self._message_sink))


class KyberShare(TransformShare, KyberProgram):
    pass
