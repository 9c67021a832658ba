"""The fewest cycles that FrodoKEM could take, by counting."""

from ...arith.lanes import LaneGrid
from ...symmetric.keccak import ROUNDS
from ...symmetric.sponge import SHAKE128
from .parameters import NBAR, SEED_A_BYTES, Parameters
from .rows import generator_count


def floor(p: Parameters, lanes: int) -> dict[str, int]:
    """The multiplications over the lanes, or if more, the rounds over the Keccak cores."""
    level = p.level
    n, key, hashed = level.n, level.key_bytes, level.hash.permutations
    public_key, ciphertext = (op.results[0].size for op in p.operations[:2])
    encrypt = (
        hashed(2 * key + p.salt_bytes, p.noise_seed_bytes + key)
        + hashed(1 + p.noise_seed_bytes, 2 * (2 * n + NBAR) * NBAR)
        + hashed(ciphertext + key, key)
    )
    make_key = hashed(SEED_A_BYTES, SEED_A_BYTES) + hashed(1 + p.noise_seed_bytes, 4 * n * NBAR)
    work = {
        "keygen": (n * NBAR * n, make_key + hashed(public_key, key)),
        "encaps": (n * NBAR * (n + NBAR), encrypt + hashed(public_key, key)),
        "decaps": (n * NBAR * (n + 2 * NBAR), encrypt),
    }
    matrix, cores = 0, 1
    if p.generator == "shake":
        matrix = n * SHAKE128.permutations(2 + SEED_A_BYTES, 2 * n)
        grid = LaneGrid(lanes=lanes, entry_bits=level.entry_bits, secret_bits=level.secret_bits)
        cores = generator_count(p.generator, grid)
    return {
        name: max(products // lanes, (matrix + permutations) * ROUNDS // cores)
        for name, (products, permutations) in work.items()
    }
