"""ML-KEM (FIPS 203)."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from ...design import MEMORIES, Entry, Option, Standing
from ...errors import InputError
from ...stream.protocol import Operation
from ...stream.shell import Core
from .datapath import MlKemEngine
from .parameters import PARAMETER_SETS, Parameters
from .serial_datapath import SerialMlKemEngine

__all__: list[str] = []

_OPTIONS = (
    Option("lanes", (1, 2, 4, 8), "coefficients a cycle between units; two multipliers each"),
    Option("butterflies", (1, 2, 4, 8, 16, 32), "of the NTT; a multiplier each"),
    MEMORIES,
    Option("datapath", ("parallel", "serial"), "serial is the smallest, and has no other options"),
)
_SERIAL = {"lanes": 1, "butterflies": 1, "memories": "bram", "datapath": "serial"}
_PARALLEL = {"memories": "bram", "datapath": "parallel"}
_PRESETS = {
    "tiny": _SERIAL,
    "small": {"lanes": 1, "butterflies": 2, **_PARALLEL},
    "balanced": {"lanes": 4, "butterflies": 4, **_PARALLEL},
    "fast": {"lanes": 8, "butterflies": 16, **_PARALLEL},
}


def _settle(options: dict[str, Any]) -> dict[str, Any]:
    if options["datapath"] == "serial" and options != _SERIAL:
        needs = " ".join(f"{name}={value}" for name, value in _SERIAL.items())
        raise InputError(f"the serial datapath of the tiny preset has just {needs}")
    return options


def _build(
    parameters: Parameters, operations: Sequence[Operation], *, datapath: str, **options: Any
) -> Core:
    if datapath == "serial":
        return Core(SerialMlKemEngine(parameters, operations))
    return Core(MlKemEngine(parameters, operations, **options))


def entry(parameters: Parameters) -> Entry:
    return Entry(
        name=parameters.name.lower(),
        summary=f"{parameters.name} of FIPS 203",
        standing=Standing.STANDARD,
        options=_OPTIONS,
        presets=_PRESETS,
        settle=_settle,
        operations=parameters.operations,
        build=partial(_build, parameters),
    )


def entries() -> Iterator[Entry]:
    return map(entry, PARAMETER_SETS)
