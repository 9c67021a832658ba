"""From a timeline to each phase's steps: the store's addresses, the moves, and the gates."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from ..stream.conductor import Jump
from ..stream.mover import RAMS, SLOT, STORE
from ..stream.packet import WORD_BYTES
from ..stream.steps import Step, start
from .names import MOVER, feed_of, tap_of
from .timeline import Pass, Timeline
from .trace import Boundary, Give, Take
from .values import ProgramError, Word


@dataclass
class Phase:
    steps: list[Step] = field(default_factory=list)
    jump: Jump | None = None


class _Store:
    """A word is stored only if it is read again, and its last read erases it."""

    def __init__(self, timeline: Timeline) -> None:
        items = timeline.items
        reads = [
            (n, p) for n, p in enumerate(items) if isinstance(p, Pass) and p.sinks and not p.fresh
        ]
        # In the order of reading, which keeps together the words that one move uses.
        last = {each.word: n for n, each in reads}
        self.address = {word: address for address, word in enumerate(last)}
        if any(word.size == 0 for word in last):
            raise ProgramError("a message of any length cannot be stored, so it has one pass")
        ends = [(n, item.jump) for n, item in enumerate(items) if isinstance(item, Boundary)]
        loops = [range(ends[jump.phase - 1][0], n) for n, jump in ends if jump]
        self.lingering = {
            word
            for word, n in last.items()
            if any(n in loop and timeline.drawn[word] not in loop for loop in loops)
        }
        self.erasing = {n for word, n in last.items() if word not in self.lingering}


def lower(timeline: Timeline, apart: Collection[str]) -> list[Phase]:
    phases, store = [Phase()], _Store(timeline)
    framed = {sink for item in timeline.items if isinstance(item, Pass) for sink in item.closes}
    # The latest step of the mover's sequencer, to which a move may be added.
    latest: int | None = None
    for place, item in enumerate(timeline.items):
        steps = phases[-1].steps
        match item:
            case Boundary():
                phases[-1].jump, latest = item.jump, None
                phases.append(Phase())
            case Take() | Give():
                steps.append(_gate(item))
            case Step():
                latest = latest if item.commands.keys() & apart else len(steps)
                steps.append(item)
            case Pass() if item.fresh or item.sinks:
                if item.closes and framed.intersection(item.sinks) != item.closes:
                    raise ProgramError(
                        f"one pass cannot end a packet for just some of {item.sinks}"
                    )
                if item.before:
                    latest = len(steps)
                    steps.append(_together(item.before))
                move = _move(item, store, erases=place in store.erasing)
                if latest is not None and (joined := _joined(steps[latest], move)):
                    steps[latest] = joined
                else:
                    latest = len(steps)
                    steps.append(move)
    return phases


def _together(steps: Sequence[Step]) -> Step:
    return steps[0] & _together(steps[1:]) if steps else Step()


def _gate(event: Take | Give) -> Step:
    if isinstance(event, Give):
        terms = {tap_of(take.unit): sign for take, sign in event.terms}
        return start(feed_of(event.unit), terms=terms, **event.settings)
    if not event.sinks:
        raise ProgramError(f"a polynomial from {event.unit} is never used")
    return start(tap_of(event.unit), sinks=[*map(feed_of, event.sinks)], **event.request)


def _move(each: Pass, store: _Store, *, erases: bool) -> Step:
    word: Word = each.word
    address = store.address.get(word)
    writes = erases or (each.fresh and address is not None)
    return start(
        MOVER,
        source=word.source if each.fresh else STORE,
        sinks=sorted(each.sinks + [STORE] * writes),
        count=1,
        closes=bool(each.closes),
        cut=-word.size % WORD_BYTES,
        packet=word.size == 0,
        read_at=word.index * (word.source == SLOT) if each.fresh else address,
        write_at=address if writes else 0,
        erases=erases,
        lingers=word in store.lingering,
    )


def _joined(step: Step, move: Step) -> Step | None:
    """One step that does both, if ``step`` waits for the mover or has a move that can go on."""
    if MOVER not in step.commands:
        return step & move if MOVER in step.after else None
    first, second = step.commands[MOVER], move.commands[MOVER]
    count, ending = first["count"], {name: second[name] for name in ("closes", "cut")}
    continued = {
        **first,
        **ending,
        "count": 1,
        "read_at": first["read_at"] + count * (first["source"] in RAMS),
        "write_at": first["write_at"] + count * (STORE in first["sinks"]),
    }
    if first["closes"] or first["cut"] or first["packet"] or continued != second:
        return None
    return Step({**step.commands, MOVER: {**first, **ending, "count": count + 1}}, step.after)
