"""From one program, those of a masked core: one for each share, and one for what is public.

A half does all that is linear, on its own share. A public value that multiplies a secret goes to
both halves, and one that is added to a secret goes to share 0, with zeros in its place in share 1.
A word passes between the parts where the program first needs it there, so all keep one order.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import count, groupby

from ..masking.shared import SHARES
from ..stream.mover import SLOT
from ..stream.packet import WORD_BYTES
from ..stream.protocol import Operation
from ..stream.steps import Step, start, wait_for
from ..stream.unit import owner
from .crossing import TO_PUBLIC, Route, crossing, given_in_shares, routes
from .names import COMPARE, HASH, HOST, MOVER, SHARED, UNMASK, VERDICT
from .trace import Boundary, Emit, Event, Give, Hash, Send, Take
from .values import NOTHING, Bytes, ProgramError, Word, constant_source

_SHORT_MESSAGE = 8


@dataclass(frozen=True)
class Shares:
    halves: list[list[Event]]
    public: list[Event]
    #: The hashes of secrets, which both halves feed together.
    joint: list[Event]
    routes: list[Route]
    #: The words of a key in a slot: the public ones, and those of each share.
    key_words: tuple[int, int]


def share(events: Sequence[Event], operation: Operation, public_units: Collection[str]) -> Shares:
    split = _Split(events, operation, public_units)
    parts, operands = [*split.halves, split.public], _emitted(events, [HOST])
    used = [{word for send in _sends(part) for word in send.value.words} for part in parts]
    crossed = crossing(operation, operands, used)
    taken = [[word for word, places in crossed if n in places] for n in range(len(parts))]
    split.arrivals.value = _bytes([word for word in taken[TO_PUBLIC] if word.size][-1:])
    for part, words in zip(parts, taken, strict=True):
        part[:0] = [Emit(_bytes(words))] * bool(words)
    key_words = split.key_words[True], split.key_words[False]
    return Shares(split.halves, split.public, split.joint, routes(crossed), key_words)


def _bytes(words: Iterable[Word]) -> Bytes:
    return Bytes(tuple(words))


def _sends(events: Sequence[Event]) -> list[Send]:
    return [e.message if isinstance(e, Hash) else e for e in events if isinstance(e, Send | Hash)]


def _emitted(events: Sequence[Event], units: Collection[str]) -> list[Word]:
    words = (word for e in events if isinstance(e, Emit) for word in e.value.words)
    return [word for word in words if owner(word.source) in units]


def _made_in_clear(events: Sequence[Event], public_units: Collection[str]) -> set[Word]:
    """The words that the public part makes.

    It hashes public words too, unless the digest joins a secret and it has no other use for them.
    """
    made, terms = set(_emitted(events, public_units)), set[Word]()
    made |= {word for word in _emitted(events, [SLOT]) if word.public}
    sends = [send for send in _sends(events) if owner(send.sink or "") in public_units]
    seen = made.union(*(send.value.words for send in sends))
    for event in reversed(events):
        if isinstance(event, Hash):
            message, digest = event.message.value, event.digest.words
            if message.public and (terms.isdisjoint(digest) or not seen.isdisjoint(message.words)):
                made.update(digest)
            else:
                terms.update(message.words)
        elif isinstance(event, Send) and event.sink and not (event.factor or event in sends):
            added = (event.value + event.meets).words
            terms.update(() if event.sink in (HOST, SLOT) else added)
    return made


class _Split:
    def __init__(
        self, events: Sequence[Event], operation: Operation, public_units: Collection[str]
    ) -> None:
        self.halves: list[list[Event]] = [[] for _ in range(SHARES)]
        self.public: list[Event] = []
        self.joint: list[Event] = []
        #: The public part's operands, which it takes before it waits for the halves.
        self.arrivals = Send(NOTHING, None)
        #: By whether they are public.
        self.key_words = Counter[bool]()

        self._public_units = {*public_units} - {HASH}
        self._in_clear = _made_in_clear(events, self._public_units)
        self._in_shares: set[Word] = set()
        #: For a word, the one that stands for it in the part that has it, and in the public part.
        self._stored: dict[Word, Word] = {}
        self._unmasked: dict[Word, Word] = {}
        self._twins: dict[Word, int] = {}
        self._serials, self._given = count(), count()
        self._results, self._secret_results = given_in_shares(operation), list[Word]()
        self._compared = [send for send in _sends(events) if owner(send.sink or "") == COMPARE]
        self._have_met = False

        steps = (event for event in events if isinstance(event, Step))
        (verdict,) = (step.commands[VERDICT] for step in steps if VERDICT in step.commands)
        judges = {owner(condition.flag) for _, condition in verdict["refusals"]}
        if judges & self._public_units or not all(self._results.values()):
            self._public_units.add(VERDICT)
        for event in events:
            self._add(event)
        if self._secret_results:
            # Both shares are made together, and leave in turn.
            self._to_halves(Send(_bytes(self._secret_results), HOST))

    def _add(self, event: Event) -> None:
        match event:
            case Emit():
                self._emit(event)
            case Hash() if self._in_clear.issuperset(event.digest.words):
                self._hash_in_clear(replace(event, message=self._for_public(event.message)))
            case Hash():
                self._in_shares.update(event.digest.words)
                self.joint.append(start(HASH, **event.command))
                self._to_halves(event.message, event.digest)
            case Send():
                self._send(event)
            case Step():
                if event.commands.keys() & self._public_units:
                    self.public.append(event.within({*self._public_units, HASH, HOST, MOVER}))
                for share, half in enumerate(self.halves):
                    elsewhere = self._public_units | ({VERDICT} if share else set())
                    half.append(event.within(event.units - elsewhere))
            case Take() | Give():
                for half in self.halves:
                    half.append(event)
            case Boundary():
                for part in (*self.halves, self.public, self.joint):
                    part.append(event)

    def _hash_in_clear(self, event: Hash) -> None:
        # A long message would hold up the port, and so the operands of halves that are at work.
        if len(event.message.value.words) > _SHORT_MESSAGE and _sends(self.halves[0]):
            self._after_arrivals(event)
        else:
            self.public.append(event)

    def _emit(self, event: Emit) -> None:
        for word in event.value.words:
            if word.source == SLOT:
                self._stored[word] = replace(word, index=self.key_words[word.public])
                self.key_words[word.public] += 1
            if not (word in self._in_clear or (word.source == HOST and word.public)):
                self._in_shares.add(word)
        if not any(word.source in (HOST, SLOT) for word in event.value.words):
            is_clear = not self._in_clear.isdisjoint(event.value.words)
            for part in [self.public] if is_clear else self.halves:
                part.append(event)

    def _send(self, send: Send) -> None:
        if send.sink not in (None, HOST, SLOT):
            is_public = owner(send.sink) in self._public_units
            return self._to_public(send) if is_public else self._to_halves(send)

        def is_secret(word: Word) -> bool | None:
            if send.sink == HOST:
                return self._results.get(next(self._given))
            return not word.public or (send.sink is None and word.source == HOST)

        for secret, run in groupby(send.value.words, is_secret):
            part = replace(send, value=_bytes(run))
            if secret and send.sink == HOST:
                self._secret_results += part.value.words
                self._to_halves(replace(part, sink=None))
            elif secret:
                self._to_halves(part)
            elif secret is not None:
                self._to_public(part)
        return None

    def _to_public(self, send: Send) -> None:
        send = self._for_public(send)
        # Waiting for a digest must not hold up the operands of the halves.
        self.public += [*[wait_for(HOST)] * bool(send.meets.words), send]

    def _for_public(self, send: Send) -> Send:
        if not send.value.public:
            raise ProgramError(f"{send.sink} is not masked, so it cannot take a secret")
        return replace(send, value=self._unmask(send.value.words))

    def _unmask(self, words: Sequence[Word]) -> Bytes:
        """As the public part knows them."""
        new = [w for w in dict.fromkeys(words) if w in self._in_shares and w not in self._unmasked]
        if new:
            self._to_halves(Send(_bytes(new), UNMASK))
            self._unmasked |= {w: replace(w, source=UNMASK, index=next(self._serials)) for w in new}
            self._after_arrivals(Emit(_bytes(map(self._unmasked.__getitem__, new))))
        return _bytes(self._unmasked.get(word) or self._stored.get(word, word) for word in words)

    def _after_arrivals(self, event: Event) -> None:
        self.public += [*[self.arrivals] * (self.arrivals not in self.public), event]

    def _to_halves(self, send: Send, digest: Bytes | None = None) -> None:
        """With a ``digest``, it is the message of a hash."""
        spread = [
            word
            for word in send.value.words
            if word in self._in_clear or (send.factor and word.public and word in self._in_shares)
        ]
        arrived = {w: Word(SHARED, next(self._serials), WORD_BYTES, w.secrecy) for w in spread}
        if spread:
            way = f"{SHARED}.{'factor' if send.factor else 'term'}"
            self._after_arrivals(Send(self._unmask(spread), way))

        # A half gets its operands only after the one before has all of its own.
        is_joint = digest is not None or send in self._compared
        is_made = any(
            word.source not in (HOST, SLOT) for word in send.value.words if not word.public
        )
        meets = not self._have_met and (is_joint or (send.sink is not None and is_made))
        self._have_met |= meets
        for share, half in enumerate(self.halves):
            words = (arrived.get(word) or self._own(word, send, share) for word in send.value.words)
            own = replace(
                send, value=_bytes(words), closes=send.closes or send in self._compared[-1:]
            )
            half += [wait_for(HOST, HASH, COMPARE)] * meets
            half += [Emit(_bytes(arrived.values()))] * bool(arrived)
            half.append(own if digest is None else Hash({}, own, digest))

    def _own(self, word: Word, send: Send, share: int) -> Word:
        # The masked sponge is told of a short word by its command.
        whole = replace(self._stored.get(word, word), size=WORD_BYTES)
        if share and not send.factor and word not in self._in_shares:
            twin = self._twins.setdefault(word, len(self._twins))
            return replace(whole, source=constant_source(b""), index=twin)
        return whole
