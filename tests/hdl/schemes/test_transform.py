"""What Kyber, Saber and NewHope share: random exchanges, implicit rejection, and their options."""

import random

import pytest

from pqhdl.hdl import catalog
from support.cores import case, every_core, flip, real_core

FAMILIES = ("kyber", "saber", "newhope", "hila5")
CORES = [core for family in FAMILIES for core in every_core(family)]
REJECTING = [core for core in CORES if not catalog.find(core.values[0]).cpa_only]


@pytest.mark.parametrize(
    ("spelling", "name"),
    [
        ("Kyber512", "kyber-512"),
        ("Kyber1024-90s", "kyber-1024-90s"),
        ("LightSaber", "lightsaber"),
        ("NewHope1024-CCA", "newhope-1024-cca"),
        ("HILA5", "hila5"),
    ],
)
def test_other_spellings(spelling, name):
    assert catalog.design(spelling).name == name


@pytest.mark.parametrize(("name", "preset"), CORES)
@pytest.mark.parametrize("seeds", [range(8), case(range(8, 200), quick=False)], ids=str)
def test_exchanges_agree_with_the_model(name, preset, seeds):
    bench = real_core(name, preset)
    for seed in seeds:
        coins = random.Random(seed).randbytes(bench.operations["keygen"].operands[0].size)
        public_key, secret_key = bench.host.keygen(coins)
        assert (public_key, secret_key) == bench.model.keygen(coins)
        bench.check("encaps", "decaps", seed=seed)


@pytest.mark.parametrize(("name", "preset"), REJECTING)
@pytest.mark.parametrize("stride", [61, case(1, quick=False)])
def test_a_flip_in_any_byte_gives_the_rejection_key_in_the_same_cycles(name, preset, stride):
    bench = real_core(name, preset)
    (sk, ct), (ss,) = bench.examples()["decaps"]
    assert bench.host.decaps(sk, ct) == ss
    trace, other_z = bench.handshakes(), flip(sk, 8 * len(sk) - 1)
    for byte in {*range(0, len(ct), stride), len(ct) - 33, len(ct) - 32, len(ct) - 1}:
        altered = flip(ct, 8 * byte + byte % 8)
        assert bench.host.decaps(sk, altered) == bench.model.decaps(sk, altered) != ss
        assert bench.handshakes() == trace
    assert bench.host.decaps(other_z, ct) == ss
    assert bench.host.decaps(other_z, altered) != bench.model.decaps(sk, altered)


@pytest.mark.parametrize(("name", "preset"), CORES)
def test_any_bytes_as_a_public_key_or_ciphertext_give_the_models_answer(name, preset):
    """None of these schemes checks them, so a field may be q or more."""
    bench, generator = real_core(name, preset), random.Random(0)
    examples = bench.examples()
    (pk, coins), (sk, ct) = examples["encaps"][0], examples["decaps"][0]
    for make in (generator.randbytes, lambda size: b"\xff" * size):
        pk, ct = make(len(pk)), make(len(ct))
        assert bench.host.decaps(sk, ct) == bench.model.decaps(sk, ct)
    pk = generator.randbytes(len(pk))
    assert bench.host.encaps(pk, coins) == bench.model.encaps(pk, coins)


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    "name",
    [
        "kyber-1024-90s",
        "firesaber",
        "newhope-1024-cca",
        "newhope-512-cpa",
        "newhope-usenix",
        "hila5",
    ],
)
@pytest.mark.parametrize(
    "options",
    [
        {"ops": ("keygen",), "lanes": 1, "butterflies": 32},
        {"ops": ("encaps",), "lanes": 4, "butterflies": 1},
        {"ops": ("decaps",), "lanes": 2, "memories": "lut"},
    ],
    ids=str,
)
def test_options_change_no_result(name, options):
    bench = real_core(name, **options)
    bench.check()
    bench.link.stalls = random.Random(0).randbytes(997)
    bench.check(seed=1)
