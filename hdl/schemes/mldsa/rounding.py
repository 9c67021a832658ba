"""Power2Round, Decompose and UseHint, the checks of norms, and the encodings that follow them."""

import enum
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data
from amaranth.lib.wiring import In, Out

from ...poly.packing import Packer
from ...poly.ring import Beats
from ...stream.packet import WORD_BITS
from ...stream.pipe import Pipe
from ...stream.stages import (
    Stream,
    choose,
    delayed,
    drawn_from,
    elements,
    fires,
    forward,
    new_stream,
    pipeline,
    staged,
    stream_in,
    stream_out,
)
from ...stream.unit import control
from ...tables import TABLE_BITS, at_least, lookup
from .parameters import RING, T0_BITS, T1_BITS, Parameters, Q

#: Below the bits that a table divides. They are less than any 2 gamma2.
_LOW_BITS = RING.modulus.bits - TABLE_BITS
LATENCY = 5


class Task(enum.IntEnum):
    """What to make of a polynomial."""

    T1 = 0
    T0 = 1
    #: Its encoding. It is refused unless its norm is below gamma1 - beta.
    Z = 2
    #: The encoding of its HighBits, and their ``parities``. This begins an attempt.
    HIGH = 3
    #: It is refused unless the norm of its LowBits is below gamma2 - beta.
    LOW = 4
    #: Just the ``parities``.
    PARITY = 5
    #: It is refused unless its norm is below gamma2.
    BOUND = 6
    #: The encoding of its HighBits, as the ``hints`` correct them.
    USE_HINT = 7


@dataclass(frozen=True)
class Form:
    task: Task
    p: Parameters

    @property
    def bits(self) -> int:
        """Of a field of its encoding, or 0."""
        high = dict.fromkeys((Task.HIGH, Task.USE_HINT), self.p.w1_bits)
        return {Task.T1: T1_BITS, Task.T0: T0_BITS, Task.Z: self.p.z_bits, **high}.get(self.task, 0)

    @property
    def offset(self) -> int:
        """Adding this makes every rounding one towards zero, and every range start near zero."""
        halves = {Task.T1: 1 << T0_BITS - 1, Task.T0: 1 << T0_BITS - 1, Task.Z: self.p.gamma1}
        return halves.get(self.task, self.p.gamma2) - 1

    def refuses(self, raised: Value, rest: Value) -> Value:
        """``rest`` is ``raised`` modulo 2 gamma2, or 2 gamma2 more."""
        span, beta = 2 * self.offset + 2, self.p.beta
        match self.task:
            case Task.Z:
                return ~at_least(raised, beta) | at_least(raised, span - 1 - beta)
            case Task.BOUND:
                return at_least(raised, span - 1)
            case Task.LOW:
                near_next = at_least(rest, span - 1 - beta) & ~at_least(rest, span + beta)
                return ~at_least(rest, beta) | near_next
        return Const(0)


@dataclass(frozen=True)
class _Lane:
    raised: Value
    high: Value
    refused: Value

    def field(self, bits: int) -> Value:
        """Only w1 has so few bits. What is encoded as a bound less itself is an inversion."""
        if bits == T1_BITS:
            return self.raised[T0_BITS:]
        return Cat(self.high, Const(0, bits))[:bits] if bits < T1_BITS else ~self.raised[:bits]


class Rounding(Pipe[data.View, Signal]):
    """Does each beat's ``task`` for the parameter set that is its ``level``, and gives words.

    ``refused`` says that some check has failed since the attempt began. It is busy while it has
    beats, but no program starts it.
    """

    hints: Stream[Signal]
    parities: Stream[Signal]
    refused: Signal

    def __init__(
        self, beats: Beats, sets: Sequence[Parameters], asked: Collection[tuple[int, int]]
    ) -> None:
        """``asked`` has every task and level that will come."""
        self._beats, self._sets = beats, sets
        self._forms = {
            (task, level): Form(Task(task), sets[level]) for task, level in sorted(asked)
        }
        self._widths = sorted({form.bits for form in self._forms.values()} - {0})
        super().__init__(
            beats.with_settings(task=range(len(Task)), level=(len(sets) - 1).bit_length()),
            WORD_BITS,
            control=In(control(data.StructLayout({}))),
            hints=stream_in(beats.lanes),
            parities=stream_out(beats.lanes),
            refused=Out(1),
        )

    def _by_form(self, tag: Value, function: Callable[[Form], int]) -> Value:
        """A form that never comes stands for the first, so that what is constant is seen to be."""
        results = {task | level << 3: function(form) for (task, level), form in self._forms.items()}
        first = next(iter(results.values()))
        if len(set(results.values())) == 1:
            return Const(first)
        return lookup(tag, lambda n: results.get(n, first))

    def _by_task(self, task: Value, test: Callable[[int], bool]) -> Value:
        results = {test(each) for each, _ in self._forms}
        return lookup(task, test) if len(results) > 1 else Const(results.pop())

    def elaborate(self, platform: object) -> Module:
        m = Module()
        # With several lanes its stall reaches so many registers that it must end here.
        taken = drawn_from(m, "buffer", self.i) if self._beats.lanes > 1 else self.i
        beat = taken.payload
        m.submodules.packer = packer = Packer(self._beats, self._widths)
        forward(m, packer.o, self.o)
        joined, done = new_stream(0, "joined"), new_stream(0, "done")
        tags = [Cat(beat.task, beat.level)]
        hinted = self._by_task(beat.task, lambda task: task == Task.USE_HINT)
        m.d.comb += [
            joined.valid.eq(taken.valid & (self.hints.valid | ~hinted)),
            taken.ready.eq(joined.ready & (self.hints.valid | ~hinted)),
            self.hints.ready.eq(fires(joined) & hinted),
        ]
        with pipeline(m, joined, done, LATENCY):
            for age in range(1, LATENCY + 1):
                tags.append(staged(m, f"tag{age}", tags[-1]))
            hints = delayed(m, Mux(hinted, self.hints.payload, 0), LATENCY - 1, "hints")
            lanes = [self._lane(m, n, x, hints[n], tags) for n, x in enumerate(elements(beat.data))]
            bits = staged(m, "bits", self._by_form(tags[-2], lambda form: form.bits))
            encodes = staged(m, "encodes", self._by_form(tags[-2], lambda form: form.bits > 0))

        task = tags[-1][:3]
        m.d.comb += [
            packer.i.valid.eq(done.valid & encodes),
            done.ready.eq(packer.i.ready | ~encodes),
            packer.i.payload.eq(Cat(*(x.field(d) for d in self._widths for x in lanes), bits)),
            self.parities.valid.eq(fires(done) & ((task == Task.HIGH) | (task == Task.PARITY))),
            self.parities.payload.eq(Cat(lane.high[0] for lane in lanes)),
        ]
        with m.If(done.valid):
            refused = Cat(lane.refused for lane in lanes).any()
            m.d.sync += self.refused.eq(refused | self.refused & (task != Task.HIGH))
        # Once it has taken its last beat, nothing stalls it but the words that it gives.
        recent = Signal(LATENCY)
        m.d.sync += recent.eq(Cat(self.i.valid | taken.valid | done.valid & ~done.ready, recent))
        m.d.comb += [self.control.busy.eq(recent.any()), self.control.stalled.eq(~fires(done))]
        return m

    def _lane(self, m: Module, n: int, x: Value, hint: Value, tags: Sequence[Value]) -> _Lane:
        """``tags`` has a beat's tag at each of its ages."""
        forms, by_form = self._forms, self._by_form
        total = staged(m, f"total{n}", x + by_form(tags[0], lambda form: form.offset))
        # Power2Round alone does not wrap, and its sums fit q's bits.
        wraps = by_form(tags[1], lambda form: form.task not in (Task.T0, Task.T1))
        reduced = staged(m, f"reduced{n}", total - Q)
        kept = delayed(m, total, 1, f"kept{n}")
        raised = Mux(reduced[-1] | ~delayed(m, wraps, 1, f"wraps{n}"), kept, reduced)
        raised = staged(m, f"raised{n}", raised[: RING.modulus.bits])

        spans = sorted({2 * p.gamma2 for p in self._sets})
        which = [by_form(tag, lambda form: spans.index(2 * form.p.gamma2)) for tag in tags]
        top = raised[_LOW_BITS:]
        remainder = choose(
            which[3], [lookup(top, lambda n, s=s: (n << _LOW_BITS) % s) for s in spans]
        )
        quotient = choose(
            which[3], [lookup(top, lambda n, s=s: (n << _LOW_BITS) // s) for s in spans]
        )
        rest = staged(m, f"rest{n}", remainder + raised[:_LOW_BITS])
        quotient, raised = staged(m, f"quotient{n}", quotient), staged(m, f"later{n}", raised)

        # How many times gamma2 goes into the rest. If that is odd, the low part is positive.
        past = [choose(which[4], [_reaches(rest, k * s // 2) for s in spans]) for k in (1, 2, 3)]
        step = Mux(hint, Mux(Cat(*past).xor(), 1, -1), 0) + past[1]
        bucket = staged(m, f"bucket{n}", (quotient + step)[:TABLE_BITS])
        checks = (
            (tags[4] == task | level << 3) & form.refuses(raised, rest)
            for (task, level), form in forms.items()
        )
        # The step below bucket 0 leaves all ones.
        counts = [(Q - 1) // span for span in spans]
        high = [lookup(bucket, lambda n, c=c: c - 1 if n == 63 else n % c) for c in counts]
        return _Lane(
            staged(m, f"last{n}", raised),
            choose(which[5], high),
            staged(m, f"refused{n}", Cat(checks).any()),
        )


def _reaches(value: Value, bound: int) -> Value:
    return at_least(value, bound) if bound >> len(value) == 0 else Const(0)
