"""ML-KEM's datapath: the shared one, and the two key checks."""

from collections.abc import Sequence
from typing import Any

from amaranth import Module, Value

from ...poly.codec import RangeCheck
from ...stream.protocol import Operation, Status
from ..lattice.datapath import LatticeEngine, Streams, status_if
from ..lattice.program import HASH_CHECK
from .parameters import Parameters
from .programs import RANGE_CHECK, MlKemProgram

__all__: list[str] = []


class MlKemEngine(LatticeEngine):
    def __init__(self, p: Parameters, operations: Sequence[Operation], **options: Any) -> None:
        self._slow_ntt = options["butterflies"] <= 4
        super().__init__(p, operations, **options)

    def _program(self) -> MlKemProgram:
        return MlKemProgram(self._p, slow_ntt=self._slow_ntt)

    def _add_scheme(self, m: Module, sources: Streams, sinks: Streams) -> Value:
        bad_key = 0
        if RANGE_CHECK in self._mover.sinks:
            m.submodules.range_check = range_check = RangeCheck(self._beats.modulus)
            sinks[RANGE_CHECK], bad_key = range_check.i, range_check.failed
        if differs := self._add_comparisons(m, sources, sinks):
            bad_key |= differs[HASH_CHECK]
        return status_if(bad_key, Status.BAD_KEY)
