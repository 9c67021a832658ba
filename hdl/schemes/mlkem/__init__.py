"""ML-KEM (FIPS 203)."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from ...design import MEMORIES, Entry, Option, Standing
from ...stream.protocol import Operation
from ...stream.shell import Core
from .datapath import MlKemEngine
from .parameters import PARAMETER_SETS, Parameters

__all__: list[str] = []

_OPTIONS = (
    Option("lanes", (1, 2, 4, 8), "coefficients a cycle between units; two multipliers each"),
    Option("butterflies", (1, 2, 4, 8, 16, 32), "of the NTT; a multiplier each"),
    MEMORIES,
)
_PRESETS = {"small": (1, 2), "balanced": (4, 4), "fast": (8, 16)}


def _build(parameters: Parameters, operations: Sequence[Operation], **options: Any) -> Core:
    return Core(MlKemEngine(parameters, operations, **options))


def entry(parameters: Parameters) -> Entry:
    return Entry(
        name=parameters.name.lower(),
        summary=f"{parameters.name} of FIPS 203",
        standing=Standing.STANDARD,
        options=_OPTIONS,
        presets={
            preset: {"lanes": lanes, "butterflies": butterflies, "memories": "bram"}
            for preset, (lanes, butterflies) in _PRESETS.items()
        },
        operations=parameters.operations,
        build=partial(_build, parameters),
    )


def entries() -> Iterator[Entry]:
    return map(entry, PARAMETER_SETS)
