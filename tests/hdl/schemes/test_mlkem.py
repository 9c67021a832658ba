import hashlib
import random
from dataclasses import replace

import pytest
from kyber_py import ml_kem

from pqhdl.hdl import Status, catalog
from pqhdl.hdl.design import configure
from pqhdl.hdl.poly.ring import ring
from pqhdl.hdl.schemes import mlkem
from pqhdl.sim.host import command_packet
from pqhdl.sim.models.fields import byte_decode, byte_encode
from pqhdl.sim.models.mlkem import MlKem
from support.cores import (
    QUICK,
    TINY,
    Bench,
    case,
    counted_seeds,
    flip,
    matrix_blocks,
    real_core,
    status_of,
)

SIZES = sorted((name, preset) for name, preset in QUICK if name.startswith("ml-kem"))
on_each_size = pytest.mark.parametrize(("name", "preset"), SIZES)
on_each_datapath = pytest.mark.parametrize(("name", "preset"), [*SIZES, case(*TINY, quick=False)])


def library(name):
    return getattr(ml_kem, name.upper().replace("-", "_"))


def check_exchange(bench, d, z, m):
    other = library(bench.design.name)
    ek, dk = bench.host.keygen(d + z)
    assert (ek, dk) == other.key_derive(d + z)
    c, key = bench.host.encaps(ek, m)
    assert (key, c) == other._encaps_internal(ek, m)
    assert bench.host.decaps(dk, c) == key == other.decaps(dk, c)


@pytest.mark.parametrize("spelling", ["ML-KEM-768", "mlkem768", "ml_kem_768"])
def test_other_spellings(spelling):
    assert catalog.design(spelling).name == "ml-kem-768"


@on_each_size
@pytest.mark.parametrize("seeds", [range(24), case(range(24, 1000), quick=False)], ids=str)
def test_exchanges_agree_with_another_library(name, preset, seeds):
    bench = real_core(name, preset)
    for seed in seeds:
        generator = random.Random(seed)
        check_exchange(bench, *(generator.randbytes(32) for _ in range(3)))


@on_each_datapath
def test_a_fourth_block_at_each_entry_and_at_two(name, preset):
    bench = real_core(name, preset)
    kem, generator = bench.model, random.Random(0)
    wanted = {*range(kem.k**2), "two"}
    while wanted:
        d = generator.randbytes(32)
        longer = [n for n, count in enumerate(matrix_blocks(kem, d)) if count > 3]
        if covered := wanted & {*longer, *["two"] * (len(longer) > 1)}:
            wanted -= covered
            check_exchange(bench, d, generator.randbytes(32), generator.randbytes(32))


@on_each_datapath
def test_an_entry_that_ends_right_at_the_third_block(name, preset):
    """Its last coefficient is the third block's last candidate, or the fourth block's first."""
    bench = real_core(name, preset)
    wanted = {335, 336}
    for d in counted_seeds():
        rho = hashlib.sha3_512(d + bytes([bench.model.k])).digest()[:32]
        stream = hashlib.shake_128(rho + bytes(2)).digest(672)
        last = [n for n, x in enumerate(byte_decode(stream, 12)) if x < 3329][255]
        if last in wanted:
            wanted.remove(last)
            check_exchange(bench, d, d, d)
        if not wanted:
            break


@pytest.mark.exhaustive
def test_five_blocks_and_a_retry_at_every_entry(monkeypatch):
    """With q = 2689 a third of the candidates are rejected. The transform has only six layers."""
    toy = replace(mlkem.PARAMETER_SETS[0], ring=ring(n=256, q=2689, layers=6))
    kem = MlKem("ml-kem-512", q=2689, root=toy.ring.root)
    monkeypatch.setitem(mlkem._SETS, "toy", toy)
    bench = Bench(configure(mlkem._entry("toy", toy), "small", ["keygen"], {"lanes": 2}), kem)
    bench.link.reset()
    d = next(d for d in counted_seeds() if sorted(set(matrix_blocks(kem, d))) == [4, 5])
    assert bench.host.keygen(2 * d) == kem.keygen(2 * d)


@on_each_datapath
def test_modulus_check(name, preset):
    bench = real_core(name, preset)
    (ek, m), _ = bench.examples()["encaps"]
    t = byte_decode(ek[:-32], 12)
    for position in {*range(17), 255, 256, 257, len(t) - 2, len(t) - 1}:
        for value in (3328, 3329, 4095):
            changed = byte_encode([*t[:position], value, *t[position + 1 :]], 12) + ek[-32:]
            if value < 3329:
                assert bench.host.encaps(changed, m) == bench.model.encaps(changed, m)
            else:
                assert status_of(bench.host.encaps, changed, m) == Status.BAD_KEY
    # The seed after t is not checked, and a wrong length outranks a bad key.
    assert status_of(bench.host.encaps, ek[:-32] + b"\xff" * 32, m) == Status.DONE
    bench.link.send([command_packet(2, 2), b"\xff" * len(ek), m + b"x"])
    assert bench.link.receive()[0] == Status.BAD_LENGTH
    bench.check()


@on_each_datapath
def test_hash_check(name, preset):
    bench = real_core(name, preset)
    (dk, c), _ = bench.examples()["decaps"]
    ek_start, h_start = 8 * 384 * bench.model.k, 8 * (len(dk) - 64)
    for bit in (ek_start, h_start - 257, h_start - 1, *range(h_start, h_start + 256, 3)):
        assert status_of(bench.host.decaps, flip(dk, bit), c) == Status.BAD_KEY
    for bit in (0, ek_start - 2, h_start + 256):  # s and z are not hashed
        assert bench.host.decaps(flip(dk, bit), c) == library(name).decaps(flip(dk, bit), c)


@on_each_datapath
def test_decapsulation_takes_its_key_modulo_q(name, preset):
    bench = real_core(name, preset)
    (dk, _), _ = bench.examples()["decaps"]
    size, m = 384 * bench.model.k, bytes(32)
    lifted = byte_encode([x + 3329 * (x < 767) for x in byte_decode(dk[: 2 * size], 12)], 12)
    ek = lifted[size:] + dk[2 * size : -64]
    h = hashlib.sha3_256(ek).digest()
    derived = hashlib.sha3_512(m + h).digest()
    c = bench.model._encrypt(dk[size:-64], m, derived[32:])
    assert bench.host.decaps(lifted[:size] + ek + h + dk[-32:], c) == derived[:32]


@on_each_datapath
@pytest.mark.parametrize("stride", [16, case(1, quick=False)])
def test_a_flip_in_any_byte_gives_the_rejection_key_in_the_same_cycles(name, preset, stride):
    bench = real_core(name, preset)
    (dk, c), (key,) = bench.examples()["decaps"]
    assert bench.host.decaps(dk, c) == key
    trace, part = bench.handshakes(), 32 * bench.model.du
    ends = {*range(part - 1, len(c), part), len(c) - 1}
    for byte in {n + n // stride % stride for n in range(0, len(c), stride)} | ends:
        altered = flip(c, 8 * byte + byte // 16 % 8)
        assert bench.host.decaps(dk, altered) == hashlib.shake_256(dk[-32:] + altered).digest(32)
        assert bench.handshakes() == trace


def test_the_serial_datapath():
    bench = real_core(*TINY)
    bench.check()
    (dk, c), _ = bench.examples()["decaps"]
    trace, altered = bench.handshakes(), flip(c, 8 * len(c) - 1)
    assert bench.host.decaps(dk, altered) == hashlib.shake_256(dk[-32:] + altered).digest(32)
    assert bench.handshakes() == trace
    assert status_of(bench.host.decaps, flip(dk, 8 * len(dk) - 257), c) == Status.BAD_KEY
    assert status_of(bench.host.encaps, bytes(766) + b"\x10\xd0" + bytes(32)) == Status.BAD_KEY


@pytest.mark.exhaustive
def test_many_exchanges_on_the_serial_datapath():
    bench, generator = real_core(*TINY), random.Random(0)
    for _ in range(30):
        check_exchange(bench, *(generator.randbytes(32) for _ in range(3)))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        case("ml-kem-768", {"ops": ("encaps",), "lanes": 2, "butterflies": 1}, quick=False),
        case("ml-kem-512", {"ops": ("decaps",), "lanes": 8, "memories": "lut"}, quick=False),
        case("ml-kem-1024", {"ops": ("keygen", "decaps"), "lanes": 1}, quick=False),
        case("ml-kem-512", {"preset": "compact"}, quick=True),
        case("ml-kem-512", {"lanes": 1, "butterflies": 1, "keccaks": 2, "folds": 4}, quick=True),
        case("ml-kem-1024", {"keccaks": 2, "folds": 2, "memories": "lut"}, quick=False),
        *(
            case("ml-kem-1024", {"lanes": lanes, "butterflies": butterflies}, quick=False)
            for lanes, butterflies in ((1, 1), (2, 8), (1, 32), (8, 1), (8, 32))
        ),
    ],
    ids=str,
)
def test_options_change_no_result(name, options):
    bench = real_core(name, **options)
    bench.check()
    bench.link.stalls = random.Random(0).randbytes(997)
    bench.check(seed=1)
