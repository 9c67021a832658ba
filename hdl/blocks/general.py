"""The blocks of symmetric cryptography and of FrodoKEM."""

from collections.abc import Iterator
from functools import partial

from ..arith.lanes import LaneGrid
from ..arith.multiply_add import MultiplyAdd
from ..arith.sampler import TableSampler
from ..entry import Entry, Standing
from ..options import Option
from ..schemes.frodo import LANES, MULTIPLIER_STYLE
from ..schemes.frodo.parameters import LEVEL_OF
from ..symmetric import skinny
from ..symmetric.aes import STAGE_COUNTS, Aes
from ..symmetric.ascon import ROUND_COUNTS, Ascon
from ..symmetric.chacha import ChaCha20
from ..symmetric.digests import Digests
from ..symmetric.gift import Gift
from ..symmetric.sha2 import Sha2
from ..symmetric.sponge import Sponge, turboshake
from ..symmetric.trivium import Trivium
from .entry import block


def _multiply_add(*, lanes: int, multipliers: str) -> MultiplyAdd:
    return MultiplyAdd(LaneGrid(lanes=lanes, entry_bits=16, secret_bits=5, multipliers=multipliers))


def _sampler(*, n: int, samples: int) -> TableSampler:
    return TableSampler(LEVEL_OF[n].table, samples)


def _hashes() -> Iterator[Entry]:
    yield block("keccak", "SHA3-256/384/512 and SHAKE128/256", Sponge, {}, "sponge")
    yield block(
        "turboshake",
        "TurboSHAKE128 and TurboSHAKE256",
        lambda domain: Sponge(turboshake(domain)),
        {Option("domain", range(1, 0x80), "the domain separation byte D"): 0x1F},
    )
    yield block("sha-2", "SHA-256 and SHA-512", lambda: Digests([Sha2()]), {})
    yield block(
        "ascon",
        "Ascon-Hash256, Ascon-XOF128, and Ascon-XOF v1.2",
        lambda rounds: Digests([Ascon(rounds=rounds)]),
        {Option("rounds", ROUND_COUNTS, "rounds a cycle"): (1, 2, 4)},
    )


def _ciphers() -> Iterator[Entry]:
    for bits, counts in STAGE_COUNTS.items():
        yield block(
            f"aes-{bits}",
            f"AES-{bits} encryption",
            partial(Aes, key_bits=bits),
            {Option("stages", counts, "rounds a cycle, in a pipeline"): (1, 2, counts[-1])},
            *["aes"] * (bits == 128),
        )
    yield block("gift-128", "GIFT-128 encryption", Gift, {}, standing=Standing.NON_STANDARD)
    yield block(
        "skinny-128-384",
        "the tweakable cipher Skinny-128-384",
        lambda rounds, inverse: skinny.Skinny(rounds, inverse=bool(inverse)),
        {
            Option("rounds", skinny.ROUND_COUNTS, "40 make Skinny-128-384+"): skinny.ROUNDS,
            Option("inverse", (0, 1), "1 also decrypts"): 0,
        },
        standing=Standing.NON_STANDARD,
    )
    yield block(
        "chacha20",
        "the original ChaCha20 stream cipher, with a 64-bit nonce",
        lambda: Digests([ChaCha20()]),
        {},
        standing=Standing.NON_STANDARD,
    )
    yield block(
        "trivium",
        "the Trivium stream cipher",
        Trivium,
        {Option("width", range(1, 257), "keystream bits a cycle"): (1, 32, 64)},
    )


def entries() -> Iterator[Entry]:
    yield from _hashes()
    yield from _ciphers()
    yield block(
        "matrix-lanes",
        "multiply-add lanes, 16 bits by 5",
        _multiply_add,
        {LANES: (8, 32, 128), MULTIPLIER_STYLE: "dsp"},
        standing=Standing.CANDIDATE,
    )
    yield block(
        "frodo-sampler",
        "FrodoKEM's table sampler",
        _sampler,
        {
            Option("n", tuple(LEVEL_OF), "the parameter set"): 640,
            Option("samples", range(1, 17), "samples a cycle"): (1, 4, 8),
        },
        standing=Standing.CANDIDATE,
    )
