"""Lending the one hash to several borrowers."""

from amaranth import Cat, Module, Signal
from amaranth.lib.wiring import In, Out

from ..stream.stages import choose
from ..stream.unit import Unit
from .hasher import LOAN, Loan


class Lender(Unit):
    """Joins the ``hash`` to the ``chosen`` one of the ``borrowers``: whichever offers a message.

    An operation uses only one of them. The others must ask for nothing.
    """

    hash: Loan
    borrowers: list[Loan]
    chosen: Signal

    def __init__(self, count: int) -> None:
        ports = {"hash": Out(LOAN), "borrowers": In(LOAN).array(count), "chosen": Out(range(count))}
        super().__init__(ports)

    def elaborate(self, platform: object) -> Module:
        m, lent, loans = Module(), self.hash, self.borrowers
        active = Signal(len(loans))
        for n, loan in enumerate(loans):
            with m.If(loan.message.valid):
                m.d.sync += [active[n].eq(1), self.chosen.eq(n)]
            m.d.comb += [
                loan.request.ready.eq(lent.request.ready & active[n]),
                loan.message.ready.eq(lent.message.ready & active[n]),
                loan.digest.valid.eq(lent.digest.valid & active[n]),
                loan.digest.payload.eq(lent.digest.payload),
            ]
        m.d.comb += [
            lent.request.valid.eq((Cat(loan.request.valid for loan in loans) & active).any()),
            lent.request.payload.eq(Cat(loan.request.payload for loan in loans).any()),
            lent.message.valid.eq((Cat(loan.message.valid for loan in loans) & active).any()),
            lent.message.payload.eq(choose(self.chosen, [loan.message.payload for loan in loans])),
            lent.digest.ready.eq((Cat(loan.digest.ready for loan in loans) & active).any()),
            lent.flush.eq(Cat(loan.flush for loan in loans).any()),
        ]
        return m
