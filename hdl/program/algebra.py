"""What a program can do with polynomials."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import tee

from ..poly.ring import Ring
from ..stream.steps import start
from .builder import Program
from .names import DECODER, ENCODER, MATRIX, NOISE, NTT, POINTWISE, REVERSAL
from .trace import Give, Send, Take
from .values import NOTHING, Bytes, ProgramError, Secrecy, word_sizes


@dataclass(frozen=True)
class Polynomial:
    """A sum of what some units will give. It is never stored: all its uses share one pass."""

    terms: tuple[tuple[Take, int], ...]
    public: bool
    #: The words that it is linear in, if it is public.
    origins: tuple[Send, ...] = ()

    def __add__(self, other: "Polynomial") -> "Polynomial":
        public = self.public and other.public
        origins = self.origins + other.origins if public else ()
        return Polynomial(self.terms + other.terms, public, origins)

    def __sub__(self, other: "Polynomial") -> "Polynomial":
        return self + replace(other, terms=tuple((take, -sign) for take, sign in other.terms))


@dataclass(frozen=True)
class Held:
    """A transformed polynomial that the pointwise unit keeps, to multiply by."""

    slot: int
    polynomial: Polynomial


@dataclass(frozen=True)
class Stored:
    bank: str
    slot: int
    phase: int
    polynomial: Polynomial


class Algebra(Program):
    """Each unit does its work in the program's order, as soon as its inputs arrive."""

    def __init__(self, ring: Ring) -> None:
        self._n, self._whole, self._root = ring.n, ring.modulus.bits, ring.root

    def _take(
        self, unit: str, made_of: Bytes | Give | None, public: bool, **request: int
    ) -> Polynomial:
        self._events.append(take := Take(self._unit(unit), request, made_of))
        return Polynomial(((take, 1),), public)

    def feed(
        self, unit: str, polynomial: Polynomial, makes: Bytes | None = None, **settings: int
    ) -> Give:
        unit, takes = self._unit(unit), [take for take, _ in polynomial.terms]
        if len({take.unit for take in takes}) < len(takes) or any(unit in t.sinks for t in takes):
            raise ProgramError(f"{unit} takes one polynomial at a time from a unit, and each once")
        for take in takes:
            take.sinks.append(unit)
        self._events.append(give := Give(unit, polynomial.terms, settings, makes or NOTHING))
        return give

    def apply(self, unit: str, polynomial: Polynomial, **settings: int) -> Polynomial:
        """Through a unit that is linear."""
        result = self._take(unit, self.feed(unit, polynomial, None, **settings), polynomial.public)
        return replace(result, origins=polynomial.origins)

    def convert(
        self, unit: str, value: Bytes, *, along: bool = False, **request: int
    ) -> Polynomial:
        """What ``unit`` makes of bytes, whose shares add by XOR."""
        origin = self.send(unit, value, along=along)
        return replace(
            self._take(unit, value, value.public, **request), origins=(origin,) * value.public
        )

    def decode(self, value: Bytes, *, along: bool = False) -> Polynomial:
        """From fields that are as wide as ``value`` allows."""
        if any(word.secrecy is Secrecy.XOR for word in value.words):
            raise ProgramError("decoding is linear modulo q, so XOR shares need `convert`")
        return self.convert(DECODER, value, along=along, bits=8 * value.size // self._n)

    def decode_vector(
        self, value: Bytes, rank: int, *, along: bool = False
    ) -> Iterator[Polynomial]:
        """Each entry is decoded only when it is asked for."""
        return (self.decode(part, along=along) for part in value.chunks(rank))

    def noise(self, digest: Bytes) -> Polynomial:
        """Centred binomial, with the eta that ``digest`` has the bits for."""
        bits = 8 * digest.size // self._n
        return self.convert(NOISE, digest, along=True, eta=bits // 2, bits=bits)

    def uniform(
        self, seed: Bytes, count: int = 1, unit: str = MATRIX, **command: object
    ) -> list[Polynomial]:
        """The public matrix's entries. ``unit`` may borrow the hash to make them."""
        if not seed.public:
            raise ProgramError("rejection sampling would show a secret seed")
        self.send(f"{unit}.seed", seed, along=True)
        self.run(start(unit, **command))
        return [self._take(unit, None, public=True) for _ in range(count)]

    def encode(self, polynomial: Polynomial, bits: int, /, **settings: int) -> Bytes:
        secrecy = Secrecy.PUBLIC if polynomial.public else Secrecy.XOR
        value = self._emit(ENCODER, word_sizes(self._n * bits // 8), secrecy)
        self.feed(ENCODER, polynomial, value, **settings or {"bits": bits})
        return value

    def encode_secret(self, polynomial: Polynomial) -> Bytes:
        """As a secret key has it: in shares that add, unless it goes to a slot."""
        if self._uses_slot or not self.masked:
            return self.encode(polynomial, self._whole)
        shares = self.encode(polynomial, self._whole, bits=self._whole, additive=1)
        return shares.typed(Secrecy.MODULAR)

    def store(self, bank: str, slot: int, polynomial: Polynomial) -> Stored:
        self.feed(bank, polynomial, slot=slot)
        return Stored(bank, slot, self._phase, polynomial)

    def load(self, stored: Sequence[Stored], *, erase: bool = False) -> list[Polynomial]:
        """From consecutive slots. Only the end of a phase says that a store has landed."""
        bank, first = stored[0].bank, stored[0].slot
        for slot, each in enumerate(stored, first):
            if (each.bank, each.slot) != (bank, slot) or each.phase == self._phase:
                raise ProgramError(f"{bank} gives consecutive slots, which an earlier phase filled")
        self.run(start(bank, first=first, last=stored[-1].slot, erases=erase))
        taken = [self._take(bank, None, each.polynomial.public) for each in stored]
        return [
            replace(t, origins=s.polynomial.origins) for t, s in zip(taken, stored, strict=True)
        ]

    def ntt(self, polynomial: Polynomial) -> Polynomial:
        return self.apply(NTT, polynomial, inverse=0, root=self._root)

    def intt(self, polynomial: Polynomial) -> Polynomial:
        return self.apply(NTT, polynomial, inverse=1, root=self._root)

    def reverse(self, polynomial: Polynomial) -> Polynomial:
        """With each coefficient at the reverse of its index."""
        return self.apply(REVERSAL, polynomial)

    def scale(self, polynomial: Polynomial) -> Polynomial:
        """Times the pointwise unit's ``factor``."""
        return self.apply(POINTWISE, polynomial, slot=0, scaled=1, give=1)

    def hold(self, vector: Iterable[Polynomial], first: int = 0) -> Iterator[Held]:
        """Each entry is held only when it is asked for, so a product can start with the first."""
        for slot, polynomial in enumerate(vector, first):
            self.feed(POINTWISE, polynomial, hold=1, slot=slot)
            yield Held(slot, polynomial)

    def dot(self, row: Iterable[Polynomial], vector: Iterable[Held]) -> Polynomial:
        gives, factors = [], []
        for held, entry in zip(vector, row, strict=True):
            if not (entry.public or held.polynomial.public):
                raise ProgramError("a product of two secrets is linear in neither")
            gives.append(self.feed(POINTWISE, entry, slot=held.slot, add=len(gives) > 0))
            factors += [entry, held.polynomial]
        gives[-1].settings["give"] = 1
        return self._product(gives[-1], factors)

    def times(
        self, rows: Sequence[Iterable[Polynomial]], vector: Iterable[Held]
    ) -> Iterator[Polynomial]:
        """Each entry of a matrix times ``vector``, when it is asked for."""
        return map(self.dot, rows, tee(vector, len(rows)))

    def _product(self, give: Give, factors: Sequence[Polynomial]) -> Polynomial:
        public = all(factor.public for factor in factors)
        origins = tuple(origin for factor in factors for origin in factor.origins)
        for origin in origins:
            origin.factor |= not public
        return replace(self._take(POINTWISE, give, public), origins=origins * public)
