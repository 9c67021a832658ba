"""The main parties' shares: a RAM for each dimension, and one more for the sum of all leaves."""

from collections.abc import Sequence
from functools import reduce
from operator import or_
from typing import Protocol

from amaranth import Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from ...arith.small_fields import SmallField
from ...stream.packet import WORD_BITS, word_count
from ...stream.pipe import Producer
from ...stream.ram import Ram, share_wipe
from ...stream.stages import choose, delayed, elements
from ...stream.unit import WIPE, Command, control
from ...stream.varying import fitting
from .parameters import DIMENSIONS

#: The bank that sums every leaf.
TOTAL = DIMENSIONS
#: From an address to its words.
READ_LATENCY = 2


def bank_port(depth: int) -> wiring.Signature:
    """A user's hold on the banks. All that it drives must be zero while another is at work.

    Each bank in ``writes`` takes its ``addend``, plus its word on ``words`` if it ``adds``.
    """
    return wiring.Signature(
        {
            "read_address": Out(range(depth)),
            "words": In(data.ArrayLayout(WORD_BITS, TOTAL + 1)),
            "write_address": Out(range(depth)),
            "writes": Out(TOTAL + 1),
            "adds": Out(1),
            "addend": Out(data.ArrayLayout(WORD_BITS, TOTAL + 1)),
        }
    )


class BankPort(Protocol):
    signature: wiring.Signature
    read_address: Signal
    words: data.View
    write_address: Signal
    writes: Signal
    adds: Signal
    addend: data.View


class Hypercube(Producer[Signal]):
    """Its own command gives ``words`` words from ``at`` on, of ``count`` banks from ``bank`` on.

    ``o`` does not wait for ``ready``.
    """

    users: list[BankPort]

    def __init__(
        self, field: SmallField, exports: Sequence[Command], *, depth: int, share: int, users: int
    ) -> None:
        self._field, self.depth = field, depth
        banks = max(export["bank"] + export["count"] for export in exports)
        # The total is needed for one share at a time, so its addresses may wrap.
        depths = ([depth] * DIMENSIONS + [1 << ceil_log2(word_count(share))])[:banks]
        self._rams = [Ram(width=WORD_BITS, depth=words, style="bram") for words in depths]
        command = {
            "at": range(depth),
            **fitting(exports, "words"),
            "bank": range(banks),  # it counts up from the first of an export
            **fitting(exports, "count"),
        }
        super().__init__(
            WORD_BITS,
            control=In(control(data.StructLayout(command))),
            wipe=In(WIPE),
            users=In(bank_port(depth)).array(users),
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        share_wipe(m, self.wipe, *self._rams)
        words = Signal.like(self.users[0].words)
        driven = [(u.read_address, u.write_address, u.writes, u.adds) for u in self.users]
        joined: list[Value] = [reduce(or_, column) for column in zip(*driven, strict=True)]
        read_address, write_address, writes, adds = joined
        read_address |= self._export(m, elements(words)[: len(self._rams)])
        m.d.comb += [user.words.eq(words) for user in self.users]
        for n, ram in enumerate(self._rams):
            m.submodules[f"bank{n}"] = ram
            addend = reduce(or_, (user.addend[n] for user in self.users))
            m.d.comb += [ram.read_enable.eq(1), ram.read_address.eq(read_address)]
            m.d.sync += [
                words[n].eq(ram.read_data),
                ram.write_enable.eq(writes[n]),
                ram.write_address.eq(write_address),
                ram.write_data.eq(self._field.add(Mux(adds, words[n], 0), addend)),
            ]
        return m

    def _export(self, m: Module, words: Sequence[Value]) -> Signal:
        given = self.control.command
        job = Signal.like(given)
        address = Signal.like(job.at)
        left = Signal.like(job.words)
        working = Signal()
        with m.If(self.control.start):
            m.d.sync += [job.eq(given), address.eq(given.at), left.eq(given.words), working.eq(1)]
        with m.Elif(working):
            m.d.sync += [address.eq(address + 1), left.eq(left - 1)]
            with m.If(left == 1):
                m.d.sync += [address.eq(job.at), left.eq(job.words)]
                m.d.sync += [job.bank.eq(job.bank + 1), job.count.eq(job.count - 1)]
                with m.If(job.count == 1):
                    m.d.sync += [working.eq(0), address.eq(0)]
        m.d.sync += [
            self.o.valid.eq(delayed(m, working, READ_LATENCY, "working")),
            self.o.payload.eq(choose(delayed(m, job.bank, READ_LATENCY, "bank"), words)),
        ]
        m.d.comb += self.control.busy.eq(working)
        return address
