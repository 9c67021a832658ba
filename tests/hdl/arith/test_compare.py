import pytest

from pqhdl.hdl.arith.compare import Comparator, Selector
from support.streams import run_streams, simulate


def differs(pairs):
    dut, seen = Comparator(), []

    async def bench(ctx):
        for a, b, valid in [*pairs, *[(0, 0, 0)] * 2]:
            for port, word in ((dut.a, a), (dut.b, b)):
                ctx.set(port.payload, word)
                ctx.set(port.valid, valid)
            await ctx.tick()
        seen.append(ctx.get(dut.differs))

    simulate(dut, bench)
    return seen[0]


def test_a_difference_in_any_bit_is_remembered():
    word = 0x0123456789ABCDEF
    assert all(differs([(word, word ^ 1 << bit, 1), (5, 5, 1)]) for bit in range(64))


def test_equal_words_and_idle_cycles_are_no_difference():
    assert not differs([(7, 7, 1), (1, 2, 0), (9, 9, 1)])


@pytest.mark.parametrize("words", [2, 3, 4])
def test_selects_in_the_same_cycles_either_way(words):
    def select(second):
        dut = Selector(words)

        async def setup(ctx):
            ctx.set(dut.second, second)

        inputs = [(dut.i, range(2 * words))]
        return run_streams(dut, inputs, dut.o, words, stall=0.4, setup=setup)

    (first, first_cycles), (second, second_cycles) = select(0), select(1)
    assert first + second == list(range(2 * words))
    assert first_cycles == second_cycles
