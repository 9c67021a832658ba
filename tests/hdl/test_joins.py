"""Cores whose names have a +."""

import json

import pytest

from pqhdl.hdl import InputError, catalog
from pqhdl.platforms.manifest import describe_sets
from pqhdl.platforms.names import top_name
from support.cores import FITTED, JOINED, RING_KEMS, case, real_core
from support.vectors import answer_files, vector_files


@pytest.mark.parametrize(
    ("spelling", "name"),
    [
        ("SHA3 + ML_DSA+mlkem", JOINED),
        ("ml-dsa-87+ml-kem-1024", "ml-kem-1024+ml-dsa-87"),
        ("hila5+newhope-usenix+newhope-1024-cpa", RING_KEMS),
        ("ml-kem-1024+shake256+ml-kem-512+ml-kem-768", "ml-kem+shake256"),
        ("ml-kem+ml-kem-512", "ml-kem"),
        ("saber+saber", "saber"),
    ],
)
def test_any_order_names_one_core(spelling, name):
    assert catalog.find(spelling) is catalog.find(name)
    assert catalog.find(spelling).name == name


def test_a_long_name_is_refused_at_once():
    for name in ("x" * 1_000_000, "sha3+" * 10_000 + "saber"):
        with pytest.raises(InputError, match=r"the nearest are|saber joins no other"):
            catalog.find(name)


def test_a_join_keeps_each_sets_number_and_packets():
    design = catalog.design("ml-kem-768+ml-dsa-44+shake128", slots=2)
    sets = describe_sets(design)["sets"]
    assert top_name(design) == "pqhdl_ml_kem_768_ml_dsa_44_shake128"
    for name, described in sets.items():
        slots = {"slots": 1} if name != "shake128" else {}
        assert described == describe_sets(catalog.design(name, **slots))["sets"][name]

    def packets(name):
        return {
            op: (
                each["code"],
                *([f["name"] for f in each[side]] for side in ("operands", "results")),
            )
            for op, each in sets[name]["slot_operations"].items()
        }

    assert packets("ml-kem-768") == {
        "keygen": (1, ["coins"], ["public_key"]),
        "decaps": (3, ["ciphertext"], ["shared_secret"]),
        "load_key": (10, ["secret_key"], []),
        "erase_key": (11, [], []),
    }
    assert packets("ml-dsa-44")["sign"] == (4, ["coins", "context", "message"], ["signature"])
    assert sets["shake128"]["operations"]["hash"]["results"][0]["size_from"] == "length"


@pytest.mark.parametrize(
    "arguments",
    [
        pytest.param(RING_KEMS, marks=pytest.mark.long),
        pytest.param(f"{JOINED} --set slots=4 --set entropy=port", marks=pytest.mark.long),
        *(
            case(arguments, quick=False)
            for arguments in (
                f"{RING_KEMS} --masked",
                f"{RING_KEMS} --preset small",
                f"{RING_KEMS} --preset fast",
                "hila5+newhope-1024-cpa --masked --preset small --set entropy=port",
                "ml-kem-1024+ml-dsa-87 --preset fast --set slots=1",
                "ml-kem-512+ml-dsa-44 --preset small --set memories=lut",
                "ml-kem-512+ml-kem-768 --preset tiny --set slots=1",
                "ml-dsa-65+sha3-256 --preset small --ops verify,hash",
                "ml-kem+ml-dsa+sha3 --ops hash",
                "ml-kem-768+ml-dsa-65 --ops decaps,verify --set slots=1",
            )
        ),
    ],
)
def test_every_set_gives_its_known_answer(pqhdl, arguments):
    status, out, _ = pqhdl("sim", *arguments.split(), "--json")
    report = json.loads(out)
    assert (status, report["failures"]) == (0, [])
    assert any(name.endswith("_slot") for name in report["cycles"]) == ("slots" in arguments)


@pytest.mark.long
def test_the_ring_kems_take_turns_and_leave_nothing():
    """HILA5's transform has another root than NewHope's."""
    core = real_core(RING_KEMS)
    clean = core.clean_state()
    for name in ("hila5", "newhope-usenix", "hila5", "newhope-1024-cpa"):
        core.as_set(name).check()
        assert core.settled_state() == clean


@pytest.mark.parametrize(
    "whole", [pytest.param(False, marks=pytest.mark.long), case(True, quick=False)]
)
def test_kat_runs_every_kind_of_file_at_once(pqhdl, whole):
    files = [*answer_files("ml-kem"), *answer_files("ml-dsa"), *vector_files("sha3/SHA*.rsp")]
    files = [path for path in files if whole or "keyGen" in str(path) or "256Short" in path.name]
    settings = (f"--set={name}={value}" for name, value in FITTED.items())
    status, out, _ = pqhdl("kat", JOINED, *files, *settings, "--json")
    report = json.loads(out)
    assert (status, report["passed"], report["not_applicable"]) == (0, report["records"], 0)


def test_kat_says_what_a_join_lacks(pqhdl, tmp_path):
    (path := tmp_path / "signatures.rsp").write_text("count = 0\nsm = 00\n")
    status, _, errors = pqhdl("kat", "ml-kem-512+sha3", path)
    assert (status, "reads as signatures, and ml-kem-512+sha3 has none" in errors) == (2, True)
