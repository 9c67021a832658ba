"""ML-KEM (FIPS 203)."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from ...design import MEMORIES, Entry, Option, Standing
from ...errors import InputError
from ...masking.engine import MaskedCore
from ...masking.protocol import KeyField, masked_decaps
from ...stream.protocol import Operation
from ...stream.shell import Core
from .datapath import MlKemEngine
from .floor import floor
from .masked_datapath import MaskedMlKemEngine
from .parameters import PARAMETER_SETS, SEED_BYTES, Parameters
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
_MASKED_PRESETS = {
    preset: {"lanes": lanes, "butterflies": 2 * lanes, "memories": "bram"}
    for preset, lanes in (("small", 1), ("balanced", 2), ("fast", 4))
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


def _masked(p: Parameters, plain: Entry) -> Entry:
    modulus = p.ring.modulus
    decaps = masked_decaps(
        plain.operations[-1],
        KeyField("s", p.vector_bytes, secret=True, modulus=modulus.q, bits=modulus.bits),
        KeyField("public_key", p.vector_bytes + SEED_BYTES),
        KeyField("public_key_hash", SEED_BYTES),
        KeyField("z", SEED_BYTES, secret=True),
    )
    return plain.in_shares(
        decaps,
        build=lambda *ops, **options: MaskedCore(MaskedMlKemEngine(p, *ops, **options)),
        options=_OPTIONS[:-1],
        presets=_MASKED_PRESETS,
        settle=dict,
    )


def entry(parameters: Parameters) -> Entry:
    plain = Entry(
        name=parameters.name.lower(),
        summary=f"{parameters.name} of FIPS 203",
        standing=Standing.STANDARD,
        options=_OPTIONS,
        presets=_PRESETS,
        settle=_settle,
        operations=parameters.operations,
        build=partial(_build, parameters),
        floor=lambda options: floor(parameters),
        cycles_vary=True,
        flagship=parameters.k == 3,
    )
    return replace(plain, masked=_masked(parameters, plain))


def entries() -> Iterator[Entry]:
    return map(entry, PARAMETER_SETS)
