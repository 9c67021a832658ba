"""Multiply-add lanes: a full-width entry times a small signed secret, modulo a power of two."""

from collections.abc import Sequence
from dataclasses import dataclass

from amaranth import Cat, Module, Mux, Shape, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..errors import require_choice
from ..stream.stages import Held, delayed, elements

#: Entries in a 64-bit word. Matrices move through the hardware a quad at a time.
QUAD = 4
#: Rows of a secret matrix. Every entry of the public matrix meets all of them.
SECRET_ROWS = 8
LANE_COUNTS = (1, 2, 4, 8, 16, 32, 64, 128)
MULTIPLIERS = ("dsp", "lut")


@dataclass(frozen=True, kw_only=True)
class LaneGrid:
    """How ``lanes`` multipliers cover a quad, the secret's rows and the public matrix's rows."""

    lanes: int
    entry_bits: int
    secret_bits: int
    multipliers: str = "dsp"

    def __post_init__(self) -> None:
        require_choice("lanes", self.lanes, LANE_COUNTS)
        require_choice("multipliers", self.multipliers, MULTIPLIERS)

    @property
    def folds(self) -> int:
        """Cycles to multiply a quad by one row of the secret."""
        return max(1, QUAD // self.lanes)

    @property
    def banks(self) -> int:
        """Rows of the secret that are multiplied at once."""
        return min(SECRET_ROWS, max(1, self.lanes // QUAD))

    @property
    def phases(self) -> int:
        """Turns that it takes to cover the secret's rows."""
        return SECRET_ROWS // self.banks

    @property
    def rows(self) -> int:
        """Rows of the public matrix that are multiplied at once."""
        return max(1, self.lanes // (QUAD * SECRET_ROWS))

    @property
    def cycles_per_quad(self) -> int:
        return self.folds * self.phases

    @property
    def latency(self) -> int:
        """Cycles from the factors of a step to its sums."""
        return 2 + self.rows if self.folds == 1 else 3 + self.folds

    @property
    def secret(self) -> Shape:
        return signed(self.secret_bits)

    @property
    def quad(self) -> data.ArrayLayout:
        return data.ArrayLayout(self.entry_bits, QUAD)

    @property
    def tile(self) -> data.ArrayLayout:
        return data.ArrayLayout(self.quad, self.rows)

    @property
    def secret_quad(self) -> data.ArrayLayout:
        return data.ArrayLayout(self.secret, QUAD)


def _flushed(m: Module, value: Held, cycles: int, name: str) -> Held:
    """A delay with no reset wire. It never stalls, so the zeros of a wipe run through it."""
    return delayed(m, value, cycles, name, reset_less=True)


class Lane(wiring.Component):
    """``total = entry * secret + addend``, three cycles after the factors, one after the addend.

    With its three registers and the addend's, this is one DSP48E1 and no LUT.
    """

    entry: Signal
    secret: Signal
    addend: Signal
    total: Signal

    def __init__(self, grid: LaneGrid) -> None:
        self._grid = grid
        bits = grid.entry_bits
        super().__init__(
            {"entry": In(bits), "secret": In(grid.secret), "addend": In(bits), "total": Out(bits)}
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        entry, secret = _flushed(m, self.entry, 1, "entry"), _flushed(m, self.secret, 1, "secret")
        product = Signal.like(self.total, reset_less=True)
        if self._grid.multipliers == "dsp":
            m.d.sync += product.eq(entry.as_signed() * secret)
        else:
            m.d.sync += product.eq(_select_and_add(entry, secret))
        m.d.sync += self.total.eq(product + self.addend)
        return m


def _select_and_add(entry: Value, secret: Value) -> Value:
    """The low bits of the product, in half the LUTs that synthesis spends on ``*``."""
    width = len(entry)
    total = Mux(secret[0], entry, 0)
    for n in range(1, len(secret)):
        term = Mux(secret[n], entry[: width - n], 0)
        upper = total[n:] - term if n == len(secret) - 1 else total[n:] + term
        total = Cat(total[:n], upper[: width - n])
    return total


class Lanes(wiring.Component):
    """A free-running grid of lanes. A step computes, for each bank ``b`` and column ``c``::

        sums[b][c] = addends[b][c] + sum(entries[r][c] * secrets[r][b][c] for r in rows)

    ``step`` marks the cycle of the factors, at most one in ``grid.folds``. The addends follow a
    cycle later and count only if ``accumulate``; the sums come ``grid.latency`` cycles later.
    """

    step: Signal
    entries: list[data.View]
    secrets: list[list[data.View]]
    accumulate: Signal
    addends: list[data.View]
    sums: list[data.View]

    def __init__(self, grid: LaneGrid) -> None:
        self._grid = grid
        super().__init__(
            {
                "step": In(1),
                "entries": In(grid.quad).array(grid.rows),
                "secrets": In(grid.secret_quad).array(grid.rows, grid.banks),
                "accumulate": In(1),
                "addends": In(grid.quad).array(grid.banks),
                "sums": Out(grid.quad).array(grid.banks),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        if self._grid.folds == 1:
            self._chain_rows(m)
        else:
            self._take_turns(m)
        return m

    def _lane(self, m: Module, name: str, entry: Value, secret: Value, addend: Value) -> Value:
        m.submodules[name] = lane = Lane(self._grid)
        m.d.comb += [lane.entry.eq(entry), lane.secret.eq(secret), lane.addend.eq(addend)]
        return lane.total

    def _chain_rows(self, m: Module) -> None:
        """Each row's lanes add to the totals of the row before, and so run a cycle after it."""
        grid = self._grid
        entries = [_flushed(m, quad, r, f"entries{r}") for r, quad in enumerate(self.entries)]
        for b in range(grid.banks):
            secrets = [
                _flushed(m, self.secrets[r][b], r, f"secrets{r}_{b}") for r in range(grid.rows)
            ]
            for c in range(QUAD):
                total: Value = Signal(grid.entry_bits, name=f"addend{b}_{c}")
                m.d.sync += total.eq(Mux(self.accumulate, self.addends[b][c], 0))
                for r in range(grid.rows):
                    total = self._lane(m, f"lane{b}_{c}_{r}", entries[r][c], secrets[r][c], total)
                m.d.comb += self.sums[b][c].eq(total)

    def _take_turns(self, m: Module) -> None:
        """Fewer lanes than a quad has entries: the operands shift past them."""
        lanes = self._grid.lanes

        def shifter(name: str, quad: data.View, load: Value) -> Sequence[Value]:
            held = Signal.like(quad, name=name)
            m.d.sync += held.eq(Mux(load, quad.as_value(), Cat(elements(held)[lanes:])))
            return elements(held)

        entries = shifter("entries", self.entries[0], self.step)
        secrets = shifter("secrets", self.secrets[0][0], self.step)
        stepped = delayed(m, self.step, 1, "step")
        addends = shifter("addends", self.addends[0], stepped)
        accumulating = Signal()
        with m.If(stepped):
            m.d.sync += accumulating.eq(self.accumulate)

        totals = []
        for c in range(lanes):
            addend = Signal.like(addends[c], name=f"addend{c}")
            m.d.sync += addend.eq(Mux(accumulating, addends[c], 0))
            totals.append(self._lane(m, f"lane{c}", entries[c], secrets[c], addend))
        earlier = Signal((QUAD - lanes) * self._grid.entry_bits)
        gathered = Cat(earlier, *totals)
        m.d.sync += earlier.eq(gathered[-len(earlier) :])
        m.d.comb += self.sums[0].eq(gathered)
