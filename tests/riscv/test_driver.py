"""The C driver's sharing of a key, as a compiler leaves it for a processor."""

import random

from pqhdl.hdl import catalog
from pqhdl.platforms.export import companions
from pqhdl.sim.models.fields import byte_decode, byte_encode
from pqhdl.sim.riscv.image import build_image
from pqhdl.sim.riscv.machine import Buffer
from pqhdl.sim.riscv.processors import PROCESSORS
from support.firmware import machine

Q = 3329
SOURCE = """
#include "k.c"

static int given(void *context, uint8_t *bytes, size_t size)
{
    while (size--) bytes[size] = ((uint8_t *)context)[size];
    return 0;
}

int pqhdl_init(void) { return 0; }

int share(const uint8_t *whole, uint8_t *first, uint8_t *second, size_t size, void *noise)
{
    const device_t device = {.random = given, .random_context = noise};
    const int error = split_modulo_3329(&device, whole, first, second, size);
    add_modulo_3329(second, whole, size);
    return error;
}
"""


def test_no_number_or_mask_changes_the_cycles():
    files = dict(companions(catalog.design("kyber-512", masked=True), "wishbone", "k").values())
    image = build_image(files | {"t.c": SOURCE}, ["t.c"], ["share"], PROCESSORS["vexriscv"])
    generator, cycles = random.Random(0), set()
    for numbers in ([0] * 64, [Q - 1] * 64, [4095] * 64, generator.choices(range(4096), k=64)):
        for noise, offset in ((bytes(128), 0), (b"\xff" * 128, 0), (generator.randbytes(128), 1)):
            whole, share = Buffer(byte_encode(numbers, 12), offset), Buffer(bytes(96))
            done = machine("vexriscv", None).call(image, "share", whole, share, share, 96, noise)
            first, second = (byte_decode(packed, 12) for packed in done.buffers[1:])
            assert max(first + second) < Q
            assert [(a + b) % Q for a, b in zip(first, second, strict=True)] == [
                2 * x % Q for x in numbers
            ]
            cycles.add((offset, done.cycles))
    assert len(cycles) == 2
