"""What no KEM exercises: packets that end inside a word, and an operation without results."""

import pytest
from amaranth import Module, Signal

from pqhdl.hdl import Field, Operation, Standing
from pqhdl.hdl.design import configure
from pqhdl.hdl.entry import Entry
from pqhdl.hdl.stream.shell import Engine
from pqhdl.sim.engines import InterpretedLink
from pqhdl.sim.host import Host, command_packet

OPERATIONS = (
    Operation("echo", 7, (Field("text", 5, False),), (Field("start", 3, True),)),
    Operation("drop", 9, (Field("text", 0, False),), ()),
)


class Echo(Engine):
    def elaborate(self, platform):
        m, link, done = Module(), self.link, Signal()
        m.d.comb += [link.operands.ready.eq(1), link.verdict.valid.eq(done)]
        m.d.comb += link.results.valid.eq(done)
        with m.If(link.operands.valid):
            m.d.sync += [link.results.payload.eq(link.operands.payload), done.eq(1)]
        return m


@pytest.fixture
def link():
    entry = Entry(
        name="echo",
        summary="",
        standing=Standing.NON_STANDARD,
        options=(),
        presets={"balanced": {}},
        operations=OPERATIONS,
        build=Echo,
    )
    link = InterpretedLink(configure(entry, "balanced", None, {}))
    link.patience = 100
    link.reset()
    return link


def test_short_words_and_no_results(link):
    host = Host(link, OPERATIONS)
    assert host.call("drop", b"") == []
    assert host.call("echo", b"hello") == [b"hel"]
    assert [word.secret for _, word in link.given] == [False, True]


@pytest.mark.parametrize("size", [0, 4, 6, 8, 13])
def test_a_short_word_must_have_its_exact_length(link, size):
    link.send([command_packet(7, 1), bytes(size)])
    assert link.receive() == bytes([2]) + bytes(7)
