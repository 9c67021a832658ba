import pytest

from pqhdl.hdl import catalog
from pqhdl.hdl.poly.ntt import Ntt
from pqhdl.hdl.poly.pointwise import Pointwise
from pqhdl.hdl.poly.ring import ring
from pqhdl.sim.models.ntt import intt, multiply, ntt
from support.cores import case
from support.polynomials import from_beats, random_polynomials, schoolbook, to_beats
from support.streams import run_streams

#: Cycles from the last beat in to the first beat out, beyond those of the layers between the
#: first and the last. Those two overlap the loading and the unloading.
FILL = 13


def transform(r, polynomials, inverses, butterflies, lanes, stall=0.0):
    dut, bits = Ntt(r, butterflies=butterflies, lanes=lanes), r.modulus.bits
    pairs = zip(polynomials, inverses, strict=True)
    beats = [beat for f, inverse in pairs for beat in to_beats(f, bits, lanes, inverse)]
    results, cycles = run_streams(dut, [(dut.i, beats)], dut.o, len(beats), stall=stall)
    return from_beats(results, bits, lanes, r.n), cycles


def products(r, jobs, lanes, stall=0.0, slots=2):
    """Each job is a polynomial and its settings."""
    dut, bits, beats = Pointwise(r, lanes=lanes, slots=slots), r.modulus.bits, []
    for f, settings in jobs:
        word = dut.i.payload.shape().const(settings).as_bits() >> bits * lanes
        beats += to_beats(f, bits, lanes, word)
    count = sum(settings.get("give", 0) for _, settings in jobs) * r.n // lanes
    results, cycles = run_streams(dut, [(dut.i, beats)], dut.o, count, stall=stall)
    return from_beats(results, bits, lanes, r.n), cycles


@pytest.mark.parametrize("layers", [2, 3, 4, 5])
@pytest.mark.parametrize(("butterflies", "lanes"), [(1, 1), (2, 2), (4, 1), (8, 4), (1, 4)])
def test_both_directions_in_any_order_with_stalls(layers, butterflies, lanes):
    r, inverses = ring(n=32, q=193, layers=layers), [0, 1, 1, 0, 0, 1]
    inputs = random_polynomials(32, 193, len(inverses))
    expected = [
        (ntt, intt)[d](f, q=193, root=r.root) for f, d in zip(inputs, inverses, strict=True)
    ]
    assert transform(r, inputs, inverses, butterflies, lanes, stall=0.3)[0] == expected


@pytest.mark.parametrize(
    ("n", "q", "butterflies"),
    [
        (256, 3329, 16),
        (256, 8380417, 8),
        (128, 4293918721, 8),
        (1024, 12289, 4),
        *(case(256, q, b, quick=False) for q in (3329, 7681, 4294957057) for b in (1, 2, 4, 8)),
        *(case(1024, 12289, b, quick=False) for b in (1, 16, 64)),
        case(256, 8380417, 16, quick=False),
    ],
)
def test_transform_multiply_inverse_is_the_schoolbook_product(n, q, butterflies):
    r, lanes = ring(n=n, q=q), min(butterflies, 4)
    _, f, g = random_polynomials(n, q, 3)
    (f_hat, g_hat), forward_cycles = transform(r, [f, g], [0, 0], butterflies, lanes)
    assert f_hat == ntt(f, q=q, root=r.root)
    product, _ = products(r, [(f_hat, {"hold": 1}), (g_hat, {"give": 1})], lanes)
    result, inverse_cycles = transform(r, product, [1], butterflies, lanes)
    assert result == [schoolbook(f, g, q)]
    steps, beats = n // 2 // butterflies, n // lanes
    ideal = steps * r.layers
    for cycles in (forward_cycles, inverse_cycles):
        waited = cycles[0] - (beats - 1) - (ideal - 2 * steps)
        assert 0 < waited <= FILL + 7 * (steps == 8) + 2 * (butterflies > lanes)
    if steps > 8 and ideal > 1.5 * beats:
        assert forward_cycles[beats] - forward_cycles[0] == ideal


@pytest.mark.parametrize(
    ("n", "q", "layers", "butterflies", "lanes"),
    [(8, 17, 3, 2, 2), (8, 41, 2, 1, 2), (16, 97, 4, 4, 1), (256, 3329, 2, 64, 64)],
)
def test_the_ends_of_each_range(n, q, layers, butterflies, lanes):
    r, inputs = ring(n=n, q=q, layers=layers), random_polynomials(n, q, 3)
    results, _ = transform(r, inputs, [0, 1, 0], butterflies, lanes)
    assert results == [
        g(f, q=q, root=r.root) for f, g in zip(inputs, (ntt, intt, ntt), strict=True)
    ]


def test_the_model_gives_remainders_in_bit_reversed_order():
    f = random_polynomials(256, 8380417, 2)[1]
    for q, root, layers in ((3329, 17, 7), (8380417, 1753, 8)):
        degree, expected = 256 >> layers, []
        for block in range(1 << layers):
            point = pow(root, 2 * int(f"{block:0{layers}b}"[::-1], 2) + 1, q)
            parts = (enumerate(f[offset::degree]) for offset in range(degree))
            expected += [sum(c * pow(point, n, q) for n, c in part) % q for part in parts]
        assert ntt(f, q=q, root=root) == expected
        assert intt(expected, q=q, root=root) == [c % q for c in f]


def test_the_blocks_of_the_catalog_multiply_with_a_root_of_ones_own():
    options, q = {"n": 64, "q": 257, "root": 13, "lanes": 4}, 257
    _, f, g = random_polynomials(64, q, 3)

    def run(name, jobs, count):
        dut = catalog.core(name, **options)
        beats = [beat for f, settings in jobs for beat in to_beats(f, 9, 4, settings)]
        beats, _ = run_streams(dut, [(dut.i, beats)], dut.o, 16 * count, stall=0.2)
        return from_beats(beats, 9, 4, 64)

    f_hat, g_hat = run("ntt", [(f, 0), (g, 0)], 2)
    assert f_hat == ntt(f, q=q, root=13)
    (product,) = run("ntt-multiply", [(f_hat, 0b001), (g_hat, 0b100)], 1)
    assert run("ntt", [(product, 1)], 1) == [schoolbook(f, g, q)]


@pytest.mark.parametrize("stall", [0, 0.4])
@pytest.mark.parametrize(("layers", "lanes"), [(6, 1), (6, 4), (5, 1), (5, 4), (4, 2), (3, 4)])
def test_sums_of_products(layers, lanes, stall):
    q = 3329
    r = ring(n=64, q=q, layers=layers)
    a, b, c, d, e = random_polynomials(64, q, 5)
    jobs = [
        (a, {"hold": 1, "slot": 1}),
        (a, {"slot": 1}),
        (b, {"hold": 1, "slot": 0}),
        (c, {"slot": 0, "add": 1, "give": 1}),
        (d, {"slot": 1, "give": 1}),
        (e, {"slot": 0, "add": 1, "give": 1}),
    ]

    def total(*pairs):
        terms = [multiply(f, g, q=q, root=r.root) for f, g in pairs]
        return [sum(column) % q for column in zip(*terms, strict=True)]

    results, cycles = products(r, jobs, lanes, stall)
    assert results == [total((a, a), (b, c)), total((a, d)), total((a, d), (b, e))]
    if not stall:
        assert cycles[-1] - cycles[0] == len(cycles) - 1
