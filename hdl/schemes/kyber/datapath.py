"""Kyber's datapath: the shared one, with a variant's primitives in the sponge's place."""

from collections.abc import Sequence
from typing import Any

from ...masking.ports import Route
from ...stream.protocol import Operation
from ...symmetric.aes_ctr import AesCtr
from ...symmetric.ascon import Ascon
from ...symmetric.digests import Primitive
from ...symmetric.sha2 import Sha2
from ..lattice.datapath import LatticeEngine
from ..lattice.masked_datapath import MaskedLatticeEngine
from ..lattice.masked_program import transform_routes
from ..mlkem.parameters import Parameters
from .programs import KyberProgram, KyberShare

__all__: list[str] = []


class KyberEngine(LatticeEngine):
    def __init__(
        self,
        p: Parameters,
        operations: Sequence[Operation],
        *,
        stages: int = 0,
        rounds: int = 0,
        **options: Any,
    ) -> None:
        """``stages`` is given for AES, and ``rounds`` for Ascon."""
        self._stages, self._rounds = stages, rounds
        super().__init__(p, operations, **options)

    def _program(self) -> KyberProgram:
        return KyberProgram(self._p)

    def _primitives(self, functions: Sequence[Any]) -> Sequence[Primitive]:
        if self._stages:
            return Sha2(), AesCtr(self._stages)
        return [Ascon(functions, rounds=self._rounds)] if self._rounds else ()


class MaskedKyberEngine(MaskedLatticeEngine):
    def _program(self, share: int) -> KyberShare:
        return KyberShare(self._p, share)

    def _operand_routes(self) -> list[Route]:
        return transform_routes(self._p.transform)
