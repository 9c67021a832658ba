"""Moving the bits of a 32-bit word, as the shortest C that shifts, masks and swap-moves give."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from .tables import Lines

__all__: list[str] = []

BITS = 32
_INDEX_BITS = 5
_ONES = (1 << BITS) - 1
#: Where each bit goes.
Permutation = Sequence[int]
IDENTITY: Permutation = range(BITS)


class Step(NamedTuple):
    #: On a processor that cannot rotate.
    instructions: int
    #: It changes ``x``.
    statement: str


def then(first: Permutation, *others: Permutation) -> list[int]:
    for other in others:
        first = [other[n] for n in first]
    return list(first)


def inverse(permutation: Permutation) -> list[int]:
    return sorted(range(len(permutation)), key=permutation.__getitem__)


def by_distance(moves: Mapping[int, int]) -> dict[int, int]:
    """For each distance to the left, the mask of the bits that go so far."""
    masks: dict[int, int] = {}
    for source, target in moves.items():
        masks[target - source] = masks.get(target - source, 0) | 1 << source
    return masks


def _terms(moves: Mapping[int, int]) -> Iterator[str]:
    # Each mask is on the low side of its shift, where opaque keeps it, so that terms can share it.
    for left, mask in by_distance(moves).items():
        low = mask >> max(-left, 0)
        kept = "" if low == _ONES >> abs(left) else f" & 0x{low:08X}"
        if left > 0:
            yield f"(opaque(x{kept}) << {left})" if kept else f"(x << {left})"
        else:
            yield f"(x{f' >> {-left}' * (left < 0)}{kept})"


def _assignment(operator: str, moves: Mapping[int, int]) -> Step:
    statement = f"x {operator} {' ^ '.join(_terms(moves))};".replace("(x)", "x")
    return Step(sum(map(statement.count, ("<<", ">>", "&", "^"))), statement)


def adding(moves: Mapping[int, int]) -> Step:
    """Adds some bits to others."""
    return _assignment("^=", moves)


def _at_once(permutation: Permutation) -> list[Step]:
    moves = dict(enumerate(permutation))
    distances = {left: mask for left, mask in by_distance(moves).items() if left}
    if not distances:
        return []
    choices = [_assignment("=", moves)]
    if len(distances) == 2 and then(permutation, permutation) == list(IDENTITY):
        left = max(distances)
        choices.append(Step(6, f"x = swap_bits(x, 0x{distances[left]:08X}, {left});"))
    return [min(choices)]


def _index_swap(first: int, second: int, flipped: bool) -> Permutation:
    """Trades two bits of every bit's index, and may complement both. They may be the same one."""
    both = 1 << first | 1 << second
    return [n ^ both * ((n >> first ^ n >> second ^ flipped) & 1) for n in IDENTITY]


def _by_index_swaps(rest: Permutation) -> list[Step]:
    """If it only reorders and complements the bits of the index, that takes a step for each."""
    steps = []
    for bit in range(_INDEX_BITS):
        for other, flipped in product(range(bit, _INDEX_BITS), (False, True)):
            after = then(swap := _index_swap(bit, other, flipped), rest)
            if not any((n ^ after[n]) >> bit & 1 for n in IDENTITY):
                steps, rest = steps + _at_once(swap), after
                break
    return steps + _at_once(rest)


def permuting(permutation: Permutation) -> list[Step]:
    def ways() -> Iterator[list[Step]]:
        for places in IDENTITY:
            rotation = [(n + places) % BITS for n in IDENTITY]
            rest = then(permutation, inverse(rotation))
            yield from (way(rest) + _at_once(rotation) for way in (_at_once, _by_index_swaps))

    return min(ways(), key=lambda steps: sum(step.instructions for step in steps))


def function(name: str, forms: Iterable[Sequence[Step]]) -> Lines:
    """A constant ``form`` leaves just its own steps."""
    yield from (f"INLINE uint32_t {name}(uint32_t x, unsigned form)", "{", "    switch (form) {")
    for number, steps in enumerate(forms):
        yield f"    case {number}:"
        yield from (f"        {line}" for line in (*(step.statement for step in steps), "break;"))
    yield from ("    }", "    return x;", "}")
