# amaranth: UnusedElaboratable=no
import pytest
from amaranth.lib import data

from pqhdl.hdl.stream.sequencer import Sequencer
from pqhdl.hdl.stream.steps import once, repeated, start, wait_for
from support.streams import simulate

UNITS = dict.fromkeys("ab", data.StructLayout({"cycles": 6}))


def starts(programs, chosen, **options):
    """The cycle, unit and command of each start, with units that stay busy for ``cycles``."""
    dut, log = Sequencer(UNITS, programs, **options), []

    async def bench(ctx):
        ctx.set(dut.entry, dut.entries[chosen])
        busy_until = dict.fromkeys(UNITS, -1)
        for cycle in range(150):
            for name in UNITS:
                port = getattr(dut, name)
                ctx.set(port.busy, cycle <= busy_until[name])
                if ctx.get(port.start):
                    log.append((cycle, name, ctx.get(port.command.cycles)))
                    busy_until[name] = cycle + log[-1][2]
            await ctx.tick()

    simulate(dut, bench)
    return log


def test_units_overlap_unless_they_must_wait():
    program = [
        start("a", cycles=30),
        start("b", cycles=5),
        start("b", cycles=6),
        start("b", cycles=7) & wait_for("a"),
    ]
    times, units, commands = zip(*starts([program], 0), strict=True)
    assert (units, commands) == (tuple("abbb"), (30, 5, 6, 7))
    assert [time - times[0] for time in times] == [0, 2, 2 + 5 + 2, 30 + 2]


def test_runs_only_the_chosen_program():
    programs = [[start("a", cycles=n)] for n in (1, 2, 3)]
    assert [entry[1:] for entry in starts(programs, 1)] == [("a", 2)]


def test_loops_share_out_the_repetitions():
    a, b, c = ([start("a", cycles=n)] for n in (1, 2, 3))
    program = [*once(a), *repeated(b), *repeated(c + a), *b]
    commands = [command for *_, command in starts([a, program], 1, repetitions=3)]
    assert commands == [1, 2, 2, 3, 1, 3, 1, 3, 1, 2]


def test_refuses_a_value_that_its_field_cannot_hold():
    with pytest.raises(ValueError, match=r"a\.cycles cannot hold 64"):
        Sequencer(UNITS, [[start("a", cycles=64)]])


def test_refuses_to_start_a_unit_twice_in_a_step():
    with pytest.raises(ValueError, match="twice"):
        start("a", cycles=1) & start("a", cycles=2)


def test_a_phase_may_be_the_ending_of_another():
    a, b, c = (start("a", cycles=n) for n in (1, 2, 3))
    phases = [[b, c], [a, b, c], [a, b], []]
    for n, commands in enumerate([[2, 3], [1, 2, 3], [1, 2], []]):
        assert [command for *_, command in starts(phases, n)] == commands
    assert len(Sequencer(UNITS, phases)._rom) == 4 + 3
