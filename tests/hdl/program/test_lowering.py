from hypothesis import given, settings
from hypothesis import strategies as st

from pqhdl.hdl import Operation
from pqhdl.hdl.program.builder import Program
from pqhdl.hdl.program.lowering import lower
from pqhdl.hdl.program.timeline import Timeline
from pqhdl.hdl.program.values import Bytes
from pqhdl.hdl.stream.steps import commands_to
from support.machines import secret

WORDS = 12


def moves_of(uses):
    """Each use is a sink, a range of the operand's words, and whether it goes along."""

    def work(p, key):
        for sink, first, count, along in uses:
            p.send(sink, Bytes(key.words[first : first + count]), along=along)

    program = type("Scheme", (Program,), {"work": work})()
    events = program.trace(Operation("work", 1, (secret(8 * WORDS),), ()), {})
    (phase,) = lower(Timeline(events, after={}, apart=(), overlap=1), ())
    return commands_to("mover", phase.steps)


def summary(moves):
    return [(move["source"], move["sinks"], move["count"], move["erases"]) for move in moves]


def test_only_what_is_needed_again_is_stored_and_its_last_read_erases_it():
    assert summary(moves_of([("a", 2, 10, False), ("b", 0, 3, False), ("a", 0, 1, False)])) == [
        ("host", ["store"], 2, False),
        ("host", ["a", "store"], 1, False),
        ("host", ["a"], 9, False),
        ("store", ["b"], 1, False),
        ("store", ["b", "store"], 2, True),
        ("store", ["a", "store"], 1, True),
    ]


def test_a_use_goes_along_only_where_its_sink_keeps_its_order():
    assert summary(moves_of([("a", 0, 12, False), ("b", 6, 6, True), ("b", 0, 6, True)])) == [
        ("host", ["a", "store"], 6, False),
        ("host", ["a", "b"], 6, False),
        ("store", ["b", "store"], 6, True),
    ]


def test_portions_keep_every_word_and_differ_by_one_at_most():
    value = Bytes(tuple(range(11)))
    assert [part.words for part in value.portions(3)] == [(0, 1, 2), (3, 4, 5, 6), (7, 8, 9, 10)]


USE = st.tuples(st.sampled_from("abc"), st.integers(0, WORDS - 1), st.integers(1, 6), st.booleans())


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(USE, max_size=8))
def test_each_sink_gets_its_words_in_order_and_the_store_ends_empty(uses):
    host, store, received = iter(range(1, WORDS + 1)), {}, {sink: [] for sink in "abc"}
    for move in moves_of(uses):
        for n in range(move["count"]):
            word = next(host) if move["source"] == "host" else store[move["read_at"] + n]
            for sink in move["sinks"]:
                if sink == "store":
                    store[move["write_at"] + n] = 0 if move["erases"] else word
                else:
                    received[sink].append(word)
    for sink, words in received.items():
        wanted = (range(1, WORDS + 1)[first:][:n] for name, first, n, _ in uses if name == sink)
        assert words == [word for part in wanted for word in part]
    assert next(host, None) is None
    assert not any(store.values())
