"""What a program computes with. Each value knows whether it is secret."""

import enum
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import accumulate, chain, pairwise

from ..stream.packet import WORD_BYTES
from ..stream.verdict import Condition
from .names import CONSTANT


class ProgramError(ValueError):
    """A program that could not run, or that would give a secret away."""


class Secrecy(enum.Enum):
    """A secret also says how its shares add, should the core be masked."""

    PUBLIC = enum.auto()
    XOR = enum.auto()
    #: Packed numbers, whose shares add modulo q.
    MODULAR = enum.auto()


@dataclass(frozen=True)
class Word:
    """One of those that ``source`` gives. A ``size`` of 0 is a whole packet, of any length."""

    source: str
    index: int
    size: int = field(compare=False)
    secrecy: Secrecy = field(compare=False)

    @property
    def public(self) -> bool:
        return self.secrecy is Secrecy.PUBLIC


@dataclass(frozen=True)
class Bytes:
    words: tuple[Word, ...] = ()

    @classmethod
    def join(cls, parts: Iterable["Bytes"]) -> "Bytes":
        return cls(tuple(chain.from_iterable(part.words for part in parts)))

    def __add__(self, other: "Bytes") -> "Bytes":
        return Bytes(self.words + other.words)

    @property
    def size(self) -> int:
        return sum(word.size for word in self.words)

    @property
    def public(self) -> bool:
        return all(word.public for word in self.words)

    def split(self, *sizes: int) -> list["Bytes"]:
        """Parts of ``sizes`` bytes, and then the rest."""
        places = {at: n for n, at in enumerate(accumulate((w.size for w in self.words), initial=0))}
        if not places.keys() >= set(accumulate(sizes)):
            raise ProgramError(f"{self.size} bytes cannot be cut between words, after {sizes}")
        cuts = [0, *(places[at] for at in accumulate(sizes)), len(self.words)]
        return [Bytes(self.words[start:end]) for start, end in pairwise(cuts)]

    def chunks(self, count: int) -> list["Bytes"]:
        return self.split(*[self.size // count] * (count - 1))

    def portions(self, count: int) -> list["Bytes"]:
        """As even as whole words allow."""
        cuts = (len(self.words) * n // count for n in range(count + 1))
        return [Bytes(self.words[start:end]) for start, end in pairwise(cuts)]

    def typed(self, secrecy: Secrecy) -> "Bytes":
        return Bytes(tuple(replace(word, secrecy=secrecy) for word in self.words))


NOTHING = Bytes()


def word_sizes(size: int) -> list[int]:
    return [min(WORD_BYTES, size - at) for at in range(0, size, WORD_BYTES)]


def constant_source(word: bytes) -> str:
    return f"{CONSTANT}.x{int.from_bytes(word, 'little'):x}"


@dataclass(frozen=True)
class Flag:
    """A unit's output of one bit. It is right once the words of ``after`` have moved."""

    condition: Condition
    after: Bytes
    public: bool

    def __invert__(self) -> "Flag":
        return replace(self, condition=Condition(self.condition.flag, not self.condition.level))
