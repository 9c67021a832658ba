"""Driving a unit that has the sponge's ports."""

from pqhdl.sim.engines.link import Word, to_packet, to_words
from support.streams import run_streams


def run_digests(dut, jobs, **stalls):
    """The digests of ``(function, message, size)`` jobs, queued together, and each word's cycle.

    A job may end with the names of its request's flags.
    """
    layout = dut.request.payload.shape()
    requests, beats, count = [], [], 0
    for function, message, size, *flags in jobs:
        requests.append(
            layout.const(
                {"function": function, "length": size, **dict.fromkeys(flags, 1)}
            ).as_bits()
        )
        for word in to_words(message):
            ignored = -1 << 8 * word.keep.bit_length() & (1 << 64) - 1
            beats.append(word.data | ignored | word.keep << 64 | word.last << 72)
        count += len(to_words(bytes(size)))
    given, cycles = run_streams(
        dut, [(dut.request, requests), (dut.i, beats)], dut.o, count, **stalls
    )
    digests, words = [], []
    for beat in given:
        words.append(Word(beat % (1 << 64), beat >> 64 & 0xFF, beat >> 72))
        if words[-1].last:
            digests.append(to_packet(words))
            words = []
    return digests, cycles
