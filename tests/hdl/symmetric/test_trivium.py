import random
import re

import pytest

from pqhdl.hdl.symmetric.trivium import Trivium
from pqhdl.sim.models.trivium import keystreams
from support.streams import join, run_streams
from support.vectors import vector_files


def keystream(width, key, iv, size, stall=0.0):
    dut = Trivium(width)
    seed = int.from_bytes(key + iv, "little")
    words, cycles = run_streams(
        dut, [(dut.seed, [seed])], dut.o, -(-8 * size // width), stall=stall
    )
    return (join(words, width) % (1 << 8 * size)).to_bytes(size, "little"), cycles


def test_first_estream_vector():
    key, expected = b"\x80" + bytes(9), bytes.fromhex("38EB86FF730D7A9CAF8DF13A4420540D")
    assert keystreams(key, [bytes(10)], 16) == [expected]
    stream, cycles = keystream(64, key, bytes(10), 16)
    assert (stream, cycles) == (expected, [19, 20])


@pytest.mark.parametrize("width", [1, 7, 32, 63, 64, 65, 128, 256])
def test_every_width_gives_the_same_stream(width):
    key, iv = random.Random(width).randbytes(10), random.Random(-1).randbytes(10)
    assert [keystream(width, key, iv, 96, stall=0.3)[0]] == keystreams(key, [iv], 96)


def test_estream_file():
    (path,) = vector_files("trivium/*.test-vectors")
    pattern = r"key = (\w+)\s+IV = (\w+)\s+stream\[0\.\.63\] = ((?:\w{32}\s+){4})"
    vectors = re.findall(pattern, path.read_text())
    assert len(vectors) > 30
    for key, iv, expected in (map(bytes.fromhex, vector) for vector in vectors):
        assert keystream(64, key, iv, 64)[0] == keystreams(key, [iv], 64)[0] == expected
