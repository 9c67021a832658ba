"""The engine of every core."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from amaranth import Cat, Module
from amaranth.lib import wiring

from ..program.builder import Program
from ..program.names import HOST, MOVER, VERDICT
from ..stream.conductor import Conductor
from ..stream.framing import takes_any_length
from ..stream.mover import Mover
from ..stream.protocol import Operation
from ..stream.sequencer import Sequencer, enter
from ..stream.shell import Engine
from ..stream.stages import forward, padded
from ..stream.unit import from_
from .datapath import Datapath
from .masked import MaskedParts
from .table import Table


class Blueprint(NamedTuple):
    program: Callable[[Operation], Program]
    table: Table


class Machine(Engine):
    """Runs each operation as its ``program`` has it, on the units of ``table``.

    If the operations are masked ones, it runs them in shares.
    """

    def __init__(
        self, operations: Sequence[Operation], program: Callable[[Operation], Program], table: Table
    ) -> None:
        traces = [
            program(op).trace(op, table.roles_by_set.get(op.set, table.roles)) for op in operations
        ]
        self.resets_itself = operations[0].plain is not None
        self._parts = (
            MaskedParts(table, traces, operations)
            if self.resets_itself
            else Datapath(table, traces)
        )
        self.depth, self._spends = self._parts.depth, math.isfinite(table.logic_rom_bits)
        mover = self._parts.units.get(MOVER) if isinstance(self._parts, Datapath) else None
        if isinstance(mover, Mover) and mover.key_depth:
            self.key_depth, self.key_style = mover.key_depth, table.memories
        super().__init__(
            operations, mover.member("key").signature if mover and self.key_depth else None
        )

    @property
    def leftover(self) -> int:
        return self._parts.leftover

    def elaborate(self, platform: object) -> Module:
        m, link, path = Module(), self.link, self._parts
        if isinstance(path, MaskedParts):
            path.build(m, link, self.wipe, self.port_idle)
            return m
        self._conduct(m, path, path.build(m, self.wipe))
        operands = path.sink(f"{HOST}.operands")
        ending = [link.ending] if takes_any_length(self.operations) else []
        forward(m, link.operands, operands, padded(Cat(link.operands.payload, *ending), operands))
        forward(m, path.source(f"{HOST}.results"), link.results)
        forward(m, path.source(VERDICT), link.verdict)
        if self.key_depth:
            wiring.connect(m, path.source(f"{MOVER}.key"), wiring.flipped(self.key))
        return m

    def _conduct(self, m: Module, path: Datapath, sequencers: Sequence[Sequencer]) -> None:
        jumps = [[phase.jump for phase in phases] for phases in path.schedule.operations]
        phase = self.link.operation
        if any(len(each) > 1 for each in jumps):
            m.submodules.conductor = conductor = Conductor(jumps)
            m.d.comb += [
                conductor.operation.eq(phase),
                conductor.halted.eq(Cat(sequencer.halted for sequencer in sequencers).all()),
                *(conductor.member(from_(flag)).eq(path.source(flag)) for flag in conductor.flags),
                *(sequencer.restart.eq(conductor.restart) for sequencer in sequencers),
            ]
            phase = conductor.phase
        enter(m, phase, sequencers, spends=self._spends)
