"""The blocks of symmetric cryptography and of FrodoKEM."""

from collections.abc import Iterator
from typing import Any

from ..arith.lanes import LaneGrid
from ..arith.multiply_add import MultiplyAdd
from ..arith.sampler import TableSampler
from ..design import Entry, Option, Standing
from ..schemes.frodo import LANES, MULTIPLIER_STYLE
from ..schemes.frodo.parameters import LEVEL_OF
from ..symmetric.aes import STAGE_COUNTS, Aes128
from ..symmetric.sponge import Sponge
from ..symmetric.trivium import Trivium
from .entry import block

__all__: list[str] = []


def _multiply_add(**options: Any) -> MultiplyAdd:
    return MultiplyAdd(LaneGrid(entry_bits=16, secret_bits=5, **options))


def _sampler(*, n: int, samples: int) -> TableSampler:
    return TableSampler(LEVEL_OF[n].table, samples)


def entries() -> Iterator[Entry]:
    yield block(
        "keccak",
        "SHA3-256/384/512 and SHAKE128/256",
        Standing.STANDARD,
        Sponge,
        {},
        "sha3",
        "sponge",
    )
    yield block(
        "aes-128",
        "AES-128 encryption",
        Standing.STANDARD,
        Aes128,
        {Option("stages", STAGE_COUNTS, "rounds a cycle, in a pipeline"): (1, 2, 10)},
        "aes",
    )
    yield block(
        "trivium",
        "the Trivium stream cipher",
        Standing.STANDARD,
        Trivium,
        {Option("width", range(1, 257), "keystream bits a cycle"): (1, 32, 64)},
    )
    yield block(
        "matrix-lanes",
        "multiply-add lanes, 16 bits by 5",
        Standing.CANDIDATE,
        _multiply_add,
        {LANES: (8, 32, 128), MULTIPLIER_STYLE: "dsp"},
    )
    yield block(
        "frodo-sampler",
        "FrodoKEM's table sampler",
        Standing.CANDIDATE,
        _sampler,
        {
            Option("n", tuple(LEVEL_OF), "the parameter set"): 640,
            Option("samples", range(1, 17), "samples a cycle"): (1, 4, 8),
        },
    )
