import pytest
from amaranth import Fragment, Module, Signal
from amaranth.lib import data

from pqhdl.hdl.stream.ram import Fifo
from pqhdl.hdl.stream.scrubbing import ScrubbedFifo
from pqhdl.hdl.stream.stages import (
    FarBuffer,
    SkidBuffer,
    broadcast,
    forward,
    merge,
    new_stream,
    register,
)
from support.streams import run_streams


@pytest.mark.parametrize("stall", [0, 0.3, 0.8])
@pytest.mark.parametrize(
    "create",
    [
        lambda: SkidBuffer(16),
        lambda: FarBuffer(16),
        lambda: Fifo(width=16, depth=4),
        lambda: ScrubbedFifo(width=16, depth=4),
    ],
)
def test_passes_every_word_once(create, stall):
    dut, words = create(), list(range(1, 200))
    given, cycles = run_streams(dut, [(dut.i, words)], dut.o, len(words), stall=stall)
    assert given == words
    if not stall:
        assert cycles[-1] - cycles[0] == len(words) - 1


def spare(like):
    return new_stream(like.payload.shape(), "spare")


def merge_second(m, source, sink):
    merge(m, [spare(sink), source], sink)


def broadcast_second(m, source, sink):
    broadcast(m, source, [spare(source), sink], Signal(2))


@pytest.mark.parametrize("join", [forward, register, merge_second, broadcast_second])
@pytest.mark.parametrize(("given", "taken"), [(64, 12), (12, 64)])
def test_streams_of_different_widths_are_not_joined(join, given, taken):
    m = Module()
    with pytest.raises(TypeError, match=f"{given} bits cannot go into .* which has {taken}"):
        join(m, new_stream(given, "source"), new_stream(taken, "sink"))
    Fragment.get(m, None)


@pytest.mark.parametrize("join", [forward, register, merge_second, broadcast_second])
def test_streams_of_different_fields_are_not_joined(join):
    m, given, taken = Module(), {"data": 8, "last": 1}, {"last": 1, "data": 8}
    source, sink = (new_stream(data.StructLayout(fields), "end") for fields in (given, taken))
    with pytest.raises(TypeError, match=r"StructLayout.* cannot go into StructLayout"):
        join(m, source, sink)
    Fragment.get(m, None)
