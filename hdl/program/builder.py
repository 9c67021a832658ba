"""The base of every scheme's program, and what it can do with bytes."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import TypeVar

from ..stream.conductor import Jump
from ..stream.mover import SLOT
from ..stream.packet import WORD_BYTES
from ..stream.protocol import Field, Operation, SlotUse, Status
from ..stream.slots import KEY
from ..stream.steps import Step, start, wait_for
from ..stream.unit import owner
from ..stream.verdict import Condition
from ..symmetric.digests import HashFunction
from .names import COMPARE, HASH, HASH_CHECK, HOST, MOVER, SELECT, VERDICT, renamed
from .packets import KeyField
from .trace import Boundary, Emit, Event, Hash, Send
from .values import NOTHING, Bytes, Flag, ProgramError, Secrecy, Word, constant_source, word_sizes

_Value = TypeVar("_Value", Bytes, Flag)
_NO_STEP = Step()


class Program:
    """A scheme has a method for each operation, which takes the operands and gives the results.

    Words move in the order that the program uses them. Those that come too early, or are used
    again, wait in the store until their last use erases them. With ``along``, a use joins an
    earlier pass of the same words instead, if its unit can take them that soon.

    The same methods serve a key slot. A key that is ``in_slot`` has passed :meth:`check_key`.
    """

    #: The secret key's fields, unless it is secret throughout.
    secret_key: Sequence[KeyField] = ()

    def trace(self, operation: Operation, roles: Mapping[str, str]) -> list[Event]:
        """Run the operation's method. ``roles`` says which unit stands for another."""
        plain = operation.plain or operation
        self.masked, self._roles = plain is not operation, roles
        self._events: list[Event] = []
        self._emitted = Counter[str]()
        self._refusals: list[tuple[Status, Flag]] = []
        self._accepted_in: int | None = None
        self._phase = 0
        self.in_slot, self._uses_slot = plain.slot is SlotUse.READS, bool(plain.slot)
        self._key_given: list[Word] = []
        owed: list[tuple[str | None, int, Field]]
        owed = [(HOST, n, f) for f in plain.results for n in word_sizes(f.size) or [0]]
        if plain.slot is SlotUse.FILLS and plain.results and (key := plain.key):
            # The answer's last word puts the key in its slot, so it waits for all of the key.
            owed[-1:] = [(None, *owed[-1][1:]), *((SLOT, n, key) for n in word_sizes(key.size))]
        self._owed, self._withheld = owed[::-1], NOTHING
        self._perform(plain)
        return self._events

    def key_fields(self, secret_key: Bytes) -> list[Bytes]:
        return secret_key.split(*(field.size for field in self.secret_key[:-1]))

    def check_key(self, secret_key: Bytes) -> None:
        """The standard's input checks, which may refuse it."""

    def load_key(self, secret_key: Bytes) -> None:
        self.check_key(secret_key)
        self._key_given += self.send(SLOT, secret_key, along=True).value.words

    def _perform(self, operation: Operation) -> None:
        fields = (operation.key,) if operation.key and self.in_slot else ()
        getattr(self, operation.name)(*map(self._operand, fields + operation.operands))
        if self.masked and operation.slot is SlotUse.FILLS:
            self.phase()  # each part writes its own words of the key
        self.accept()
        if self._withheld.words:
            self.send(HOST, self._withheld)
        if self._owed:
            raise ProgramError(
                f"{operation.name} does not give all of its {self._owed[-1][-1].name}"
            )
        fields = self.secret_key if self.masked and self._key_given else ()
        wanted = (self._as_kept(field) for field in fields for _ in word_sizes(field.size))
        if any(
            word.secrecy is not kind for word, kind in zip(self._key_given, wanted, strict=False)
        ):
            raise ProgramError(f"{operation.name} gives a key in other shares than its fields have")

    def _as_kept(self, field: KeyField) -> Secrecy:
        """A slot holds XOR shares, which it can refresh a word at a time."""
        return Secrecy.XOR if self.masked and self._uses_slot and field.secret else field.secrecy

    def _operand(self, field: Field) -> Bytes:
        if field.name == KEY and self.in_slot and self.secret_key:
            parts = ((word_sizes(f.size), self._as_kept(f)) for f in self.secret_key)
            return Bytes.join(self._emit(SLOT, *part) for part in parts)
        if field.name == KEY and self.secret_key:
            return Bytes.join(
                self._emit(HOST, word_sizes(f.size), f.secrecy) for f in self.secret_key
            )
        secrecy = Secrecy.XOR if field.secret else Secrecy.PUBLIC
        return self._emit(HOST, word_sizes(field.size) or [0], secrecy)

    def _emit(self, source: str, sizes: Sequence[int], secrecy: Secrecy) -> Bytes:
        self._events.append(Emit(value := self._words(source, sizes, secrecy)))
        return value

    def _words(self, source: str, sizes: Sequence[int], secrecy: Secrecy) -> Bytes:
        source = self._unit(source)
        first = self._emitted[source]
        self._emitted[source] += len(sizes)
        return Bytes(tuple(Word(source, n, size, secrecy) for n, size in enumerate(sizes, first)))

    def _unit(self, port: str) -> str:
        return renamed(port, self._roles)

    def run(self, step: Step) -> None:
        """Start units, once all that they owe has moved."""
        self._events.append(step.renamed(self._unit))

    def send(
        self,
        sink: str,
        value: Bytes,
        *,
        along: bool = False,
        start: Step = _NO_STEP,
        meets: Bytes = NOTHING,
        factor: bool = False,
    ) -> Send:
        event = Send(value, self._unit(sink), along, start.renamed(self._unit), meets, factor)
        self._events.append(event)
        return event

    def receive(self, source: str, size: int | None, secrecy: Secrecy = Secrecy.XOR) -> Bytes:
        """A unit's next bytes, or with no ``size`` its next packet. They are taken to be secret."""
        if secrecy is Secrecy.PUBLIC:
            raise ProgramError(f"what {source} gives is secret until it is declassified")
        return self._emit(source, [0] if size is None else word_sizes(size), secrecy)

    def constant(self, text: bytes) -> Bytes:
        parts = (text[at : at + WORD_BYTES] for at in range(0, len(text), WORD_BYTES))
        return Bytes.join(self._words(constant_source(p), [len(p)], Secrecy.PUBLIC) for p in parts)

    def keep(self, value: Bytes) -> Bytes:
        """Let ``value`` pass now: to free its source, or for a use ``along`` with this pass."""
        self._events.append(Send(value, None))
        return value

    def hash(
        self,
        function: HashFunction,
        message: Bytes,
        size: int | None,
        *,
        prefix: bytes = b"",
        suffix: bytes = b"",
        along: bool = False,
        start: Step = _NO_STEP,
    ) -> Bytes:
        """A digest of no ``size`` goes on until the operation ends."""
        if any(word.secrecy is Secrecy.MODULAR for word in message.words):
            raise ProgramError("shares that add modulo q cannot be hashed")
        sizes = [word.size for word in message.words]
        gaps = any(each < WORD_BYTES for each in sizes[: None if prefix + suffix else -1])
        if prefix and (gaps or suffix or len(prefix) > 1):
            raise ProgramError("a prefix is one byte, before nothing but whole words")
        secrecy = Secrecy.PUBLIC if message.public else Secrecy.XOR
        digest = self._words(HASH, [0] if size is None else word_sizes(size), secrecy)
        command = {"function": function, "words": len(digest.words), "prefix": prefix}
        command |= {"suffix": suffix, "size": message.size if all(sizes) else None, "gaps": gaps}
        command |= {"endless": True} if size is None else {}
        send = Send(message, HASH, along, start.renamed(self._unit), closes=True)
        self._events.append(Hash(command, send, digest))
        return digest

    def declassify(self, value: _Value, reason: str) -> _Value:
        """The one way in which a secret becomes public. ``reason`` says why that is safe."""
        if isinstance(value, Flag):
            return replace(value, public=True)
        if self.masked and any(word.secrecy is Secrecy.MODULAR for word in value.words):
            raise ProgramError(f"no unit joins shares that add modulo q, even though {reason}")
        return value.typed(Secrecy.PUBLIC)

    def flag(self, unit: str, member: str, after: Bytes) -> Flag:
        return Flag(Condition(f"{self._unit(unit)}.{member}"), after, public=False)

    def fails(self, unit: str, value: Bytes) -> Flag:
        """Whether ``unit`` finds a fault in ``value``, which it sees in passing."""
        self.send(unit, value, along=True)
        return replace(self.flag(unit, "failed", NOTHING), public=value.public)

    def differs(self, given: Bytes, made: Bytes) -> Flag:
        """Whether this pair differs, or an earlier one did. ``made`` can have no other use."""
        self._compare(HASH_CHECK, given, made)
        return replace(self.flag(HASH_CHECK, "differs", NOTHING), public=(given + made).public)

    def compare(self, given: Bytes, made: Bytes) -> None:
        """The same for :meth:`select`, which alone learns the outcome."""
        self._compare(COMPARE, given, made)

    def _compare(self, unit: str, given: Bytes, made: Bytes) -> None:
        if given.size != made.size or any(word.size < WORD_BYTES for word in given.words):
            raise ProgramError(f"{unit} takes whole words, not {given.size} and {made.size} bytes")
        if made.words:
            self.send(f"{unit}.for_{made.words[0].source}", given, meets=made)

    def select(self, if_equal: Bytes, otherwise: Bytes) -> Bytes:
        """By the outcome of every :meth:`compare`."""
        self.send(SELECT, if_equal, along=True)
        self.send(SELECT, otherwise)
        return self.receive(SELECT, if_equal.size)

    def refuse_if(self, flag: Flag, status: Status) -> None:
        if self._accepted_in is not None:
            raise ProgramError(f"the status is given before {flag.condition.flag} can refuse")
        self._refusals.append((status, flag))

    def accept(self) -> None:
        """Take the last operands and give the status, now and not with the first result."""
        if self._accepted_in is None:
            self._accepted_in = self._phase
            refusals = [(status, self._steering(flag)) for status, flag in self._refusals]
            self.run(start(VERDICT, refusals=refusals) & wait_for(MOVER, HOST))

    def give(
        self, *parts: Bytes, along: bool = False, sink: str = HOST, meets: Bytes = NOTHING
    ) -> None:
        """The next bytes of the results. Another ``sink`` must pass them on to the host."""
        self.accept()
        places = []
        for word in (value := Bytes.join(parts)).words:
            place, size, field = self._owed.pop() if self._owed else (None, None, None)
            if not field or word.size != size:
                raise ProgramError("what is given does not fit the results")
            if not (word.public or field.secret):
                raise ProgramError(f"{field.name} is public, but what {word.source} gives is not")
            places.append(place)
            self._key_given += [word] * (field.name == KEY)
        for place, run in groupby(zip(places, value.words, strict=True), lambda pair: pair[0]):
            part = Bytes(tuple(word for _, word in run))
            if place:
                self.send(sink if place == HOST else place, part, along=along, meets=meets)
            else:
                self._withheld = part
                self._events.append(Send(part, None, along))

    def phase(self) -> int:
        """Begin a phase, to which :meth:`again` can go back. No polynomial can cross into it."""
        self._events.append(Boundary())
        self._phase += 1
        return self._phase

    def again(self, phase: int, *when: Flag) -> None:
        """End this phase, and go back if all the flags are set."""
        if self._accepted_in is not None and self._accepted_in >= phase:
            raise ProgramError("a loop cannot give the status or results")
        self._events.append(Boundary(Jump(tuple(map(self._steering, when)), phase)))
        self._phase += 1

    def _steering(self, flag: Flag) -> Condition:
        if not flag.public or owner(flag.condition.flag) == COMPARE:
            raise ProgramError(f"{flag.condition.flag} is secret, so it can steer nothing")
        self.keep(flag.after)
        return flag.condition
