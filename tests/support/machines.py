"""Cores of one operation, from a function and a table, for tests of the machine."""

from pqhdl.hdl import Field, Operation, Standing
from pqhdl.hdl.design import configure
from pqhdl.hdl.entry import Entry
from pqhdl.hdl.machine.machine import Machine
from pqhdl.hdl.program.algebra import Algebra
from pqhdl.sim.engines import InterpretedLink
from pqhdl.sim.host import Host


def public(size):
    return Field("text", size, False)


def secret(size):
    return Field("key", size, True)


def machine(function, table, operands, results, ring=None):
    """``function`` takes the program and then the operands."""
    program = type("Scheme", (Algebra,), {"work": function})
    made = program(ring) if ring else program.__new__(program)
    return Machine([Operation("work", 1, tuple(operands), tuple(results))], lambda _: made, table)


def host_of(*arguments, **options):
    entry = Entry(
        name="trial",
        summary="",
        standing=Standing.NON_STANDARD,
        options=(),
        presets={"balanced": {}},
        operations=machine(*arguments, **options).operations,
        build=lambda _: machine(*arguments, **options),
    )
    link = InterpretedLink(design := configure(entry, "balanced", None, {}))
    link.patience = 5_000
    link.reset()
    return Host(link, design.operations), link
