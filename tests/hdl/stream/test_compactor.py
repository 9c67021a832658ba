import random

import pytest

from pqhdl.hdl.stream.compactor import Compactor
from support.streams import run_streams


def beat(data, keep, last):
    return int.from_bytes(data, "little") | keep << 64 | last << 72


@pytest.mark.parametrize("gaps", [False, True])
@pytest.mark.parametrize("stall", [0, 0.5])
def test_gives_the_kept_bytes_in_full_words(gaps, stall):
    generator, beats, expected = random.Random(0), [], []
    masks = range(1, 256) if gaps else [(1 << n) - 1 for n in range(1, 9)]
    for _ in range(120):
        kept, words = b"", generator.randrange(1, 6)
        for n in range(words):
            # A packet's last word keeps something here, or it could end in an empty one.
            keep = generator.choice([*masks, *[0] * 4 * (n < words - 1)])
            data = generator.randbytes(8)
            beats.append(beat(data, keep, n == words - 1))
            kept += bytes(byte for at, byte in enumerate(data) if keep >> at & 1)
        expected += [(kept[n : n + 8], n + 8 >= len(kept)) for n in range(0, len(kept), 8)]

    dut = Compactor(gaps=gaps)
    given, _ = run_streams(dut, [(dut.i, beats)], dut.o, len(expected), stall=stall)
    words = (payload.to_bytes(10, "little") for payload in given)
    assert [(word[: word[8].bit_count()], word[9]) for word in words] == expected
