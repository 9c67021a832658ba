"""The manifest alone must be enough to split a key, and the drivers must agree with it."""

import ctypes
import random

import pytest

from pqhdl.hdl import catalog
from pqhdl.platforms.export import describe_operations
from pqhdl.platforms.soc.c_code import c_driver, c_header
from pqhdl.sim.shares import split_operands
from support.c_driver import Device, compile_driver
from support.streams import split

CORES = ["ml-kem-768", "frodokem-640-aes", "efrodokem-976-shake"]


def numbers(packet, bits):
    return split(int.from_bytes(packet, "little"), bits, 8 * len(packet) // bits)


def check_packets(design, packets, whole):
    fields, shares = describe_operations(design)["decaps"]["operands"], {}
    assert [len(packet) for packet in packets] == [field["size"] for field in fields]
    covered = dict.fromkeys(whole, 0)
    for field, packet in zip(fields[1:], packets[1:], strict=True):
        plain = whole[field["part_of"]][field["offset"] :][: field["size"]]
        if field.get("share") == 0:
            shares[field["offset"]] = packet
            continue
        covered[field["part_of"]] += field["size"]
        if "share" not in field:
            assert (packet, field["secret"]) == (plain, False)
            continue
        first, bits, q = shares[field["offset"]], field.get("bits", 8), field.get("modulus")
        pairs = list(zip(numbers(first, bits), numbers(packet, bits), strict=True))
        assert plain not in (first, packet)
        if field["sharing"] == "xor":
            assert bytes(a ^ b for a, b in pairs) == plain
        else:
            assert [(a + b) % q for a, b in pairs] == [x % q for x in numbers(plain, bits)]
            assert 0.98 * q < max(b for _, b in pairs) <= max(map(max, pairs)) < q
    assert covered == {name: len(value) for name, value in whole.items()}


def random_operands(design):
    (operation,) = design.operations
    return {f.name: random.Random(f.size).randbytes(f.size) for f in operation.plain.operands}


@pytest.mark.parametrize("name", CORES)
def test_the_python_driver_splits_as_the_manifest_says(name):
    design = catalog.design(name, masked=True)
    whole = random_operands(design)
    packets = split_operands(*design.operations, list(whole.values()), random.Random(0).randbytes)
    check_packets(design, packets, whole)


class Recorder:
    """Registers that keep the packets written, and then give a status and ``results``."""

    def __init__(self, count, results):
        self.count, self.packets = count, []
        self.words = [
            (word, n == len(packet) // 4)
            for packet in (bytes(8), *results)
            for n, word in enumerate(numbers(packet, 32), start=1)
        ]

    def read(self, offset):
        if offset == 0x200:
            return self.words.pop(0)[0]
        waiting = self.words if len(self.packets) == self.count else []
        return 32 | (1 << 8 | waiting[0][1] << 19 if waiting else 0)

    def write(self, offset, value):
        if offset == 0x100:
            self.packets[-1] += value.to_bytes(4, "little")
        else:
            self.packets.append(bytearray())


@pytest.mark.parametrize("name", CORES)
def test_the_c_driver_splits_and_joins(tmp_path, name):
    design = catalog.design(name, masked=True)
    (operation,), top = design.operations, f"pqhdl_{design.label}".replace("-", "_")
    (tmp_path / f"{top}.h").write_text(c_header(design, top, has_registers=True))
    (tmp_path / f"{top}.c").write_text(c_driver(design, top))
    library, whole = ctypes.CDLL(compile_driver(tmp_path / f"{top}.c")), random_operands(design)
    size = operation.results[0].size

    def decaps(draw):
        bus = Recorder(1 + len(operation.operands), [b"\x0f" * size, b"\x55" * size])
        device = Device(library, design.label, bus.read, bus.write, draw, patience=10)
        return device.call("decaps", device.pointer, *whole.values(), size), bus.packets

    outcome, (_, *packets) = decaps(random.Random(0).randbytes)
    assert outcome == (0, b"\x5a" * size)
    check_packets(design, packets, whole)
    assert decaps(lambda size: None if size == 64 else bytes(size)) == ((-2, bytes(size)), [])
