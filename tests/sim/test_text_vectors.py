"""ML-KEM's vectors in the layouts that other projects ship, with values from kyber-py."""

import re

import pytest
from kyber_py.kyber import Kyber768
from kyber_py.ml_kem import ML_KEM_768

from pqhdl.hdl import InputError, Status, catalog
from pqhdl.sim.kat.files import read_answers
from pqhdl.sim.models.drbg import Drbg
from support.cores import flip

CORE, SEED = "ml-kem-768", bytes(range(48))


def exchange(d, z, m, keys=None):
    pk, sk = keys or ML_KEM_768.key_derive(d + z)
    ss, ct = ML_KEM_768._encaps_internal(pk, m)
    values = {"d": d, "z": z, "m": m, "pk": pk, "sk": sk, "ct": ct, "ss": ss, "ct_n": flip(ct, 0)}
    return values | {"ss_n": ML_KEM_768.decaps(sk, values["ct_n"]), "dz": d + z, "drbg": SEED}


RECORDS = [exchange(*(bytes([n + k]) * 32 for k in range(3))) for n in (1, 4)]
CASES = {
    "keygen": ("keygen", ["dz"], ["pk", "sk"]),
    "encaps": ("encaps", ["pk", "m"], ["ct", "ss"]),
    "decaps": ("decaps", ["sk", "ct"], ["ss"]),
    "reject": ("decaps", ["sk", "ct_n"], ["ss_n"]),
}
ALL = "keygen encaps decaps"


def text(layout, records=RECORDS):
    """A layout has each line's name, and after a colon the value's if that is another."""
    lines = [(word.split(":")[0], word.split(":")[-1]) for word in layout.split()]
    return "\n".join(
        "".join(f"{name} = {n if key == 'count' else values[key].hex()}\n" for name, key in lines)
        for n, values in enumerate(records)
    )


def expected(names, records=RECORDS):
    return [
        (operation, [values[key] for key in operands], [values[key] for key in results])
        for values in records
        for operation, operands, results in map(CASES.get, names.split())
    ]


@pytest.fixture
def read(tmp_path):
    def cases(contents, core=CORE):
        (path := tmp_path / "vectors.txt").write_text(contents)
        return [found.case for found in read_answers([path], catalog.find(core)).cases]

    return cases


def plain(cases):
    return [(case.operation, [*case.operands], [*case.results.values()]) for case in cases]


@pytest.mark.parametrize(
    ("layout", "names"),
    [
        ("count z d msg:m seed:drbg pk sk ct_n ss_n ct ss", ALL + " reject"),
        ("d z pk sk m ct ss", ALL),
        ("d z ek:pk dk:sk m K:ss c:ct", ALL),
        ("count seed:drbg keypair_coins:dz enc_coins:m pk sk ct ss", ALL),
        ("Z:z D:d EK:pk DK:sk", "keygen"),
        ("seed:dz ek:pk", "keygen"),
        ("seed:dz dk:sk", "keygen"),
        ("entropy:m public_key:pk ciphertext:ct shared_secret:ss", "encaps"),
        ("pk sk m ct ss", "encaps decaps"),
        ("dk:sk c:ct K:ss", "decaps"),
        ("seed:dz c:ct K:ss", "decaps"),
        ("dk:dz c:ct K:ss", "decaps"),
        ("d z c:ct k:ss", "decaps"),
    ],
)
def test_reads_each_layout(read, layout, names):
    assert plain(read(text(layout))) == expected(names)


TEXT = text("d z pk sk m ct ss")
WRITTEN_AS = {
    "no blank lines": TEXT.replace("\n\n", "\n"),
    "doubled lines": TEXT.replace("\n", "\n\n"),
    "colons": TEXT.replace(" =", ":"),
    "remarks": TEXT.replace("\nm =", "\nreason = modified = yes\nA[0, 0] = {1, 2}\nm ="),
}


@pytest.mark.parametrize("form", WRITTEN_AS)
def test_reads_records_however_they_are_set_out(read, form):
    assert plain(read(WRITTEN_AS[form])) == expected(ALL)


def test_records_of_one_file_may_differ(read):
    first, second = RECORDS[:1], RECORDS[1:]
    found = read(text("d z pk sk", first) + "\n" + text("m ct ss pk", second))
    assert plain(found) == expected("keygen", first) + expected("encaps", second)


def test_a_key_in_brackets_serves_the_records_below(read):
    key, values = f"[dk = {RECORDS[0]['sk'].hex()}]\n\n", RECORDS[:1]
    found = read(key + text("c:ct k:ss", values) + text("c:ct_n k:ss_n", values))
    assert plain(found) == expected("decaps reject", values)


@pytest.mark.parametrize("order", ["dz", "d z", "z d"])
def test_the_secret_key_shows_how_the_coins_were_drawn(read, order):
    draw = Drbg(SEED).random_bytes
    drawn = {name: draw(32 * len(name)) for name in order.split()}
    coins = drawn.get("dz") or drawn["d"] + drawn["z"]
    records = [exchange(coins[:32], coins[32:], draw(32))]
    assert plain(read(text("count seed:drbg pk sk ct ss", records))) == expected(ALL, records)


def test_verdicts_on_keys(read):
    pk, sk = RECORDS[0]["pk"], RECORDS[0]["sk"]
    keys = [("pk", pk, "True"), ("pk", pk + pk, "False"), ("sk", flip(sk, 8 * 2340), "false")]
    found = read("\n".join(f"{name} = {key.hex()}\ntestPassed = {ok}\n" for name, key, ok in keys))
    assert [(case.operation, case.operands[0], case.status) for case in found] == [
        ("encaps", pk, Status.DONE),
        ("encaps", pk + pk, Status.BAD_LENGTH),
        ("decaps", keys[2][1], Status.BAD_KEY),
    ]


@pytest.mark.parametrize("core", [CORE, "kyber-768"])
@pytest.mark.parametrize("layout", ["count seed:drbg pk sk ct ss", "d z pk sk m ct ss"])
def test_the_draft_is_named(read, monkeypatch, layout, core):
    """It has Kyber's keys, and ML-KEM's encapsulation."""
    draw = Drbg(SEED).random_bytes
    d, z, m = draw(32), draw(32), draw(32)
    monkeypatch.setattr(Kyber768, "random_bytes", lambda size, left=[z, d]: left.pop())
    with pytest.raises(InputError, match="line 3: record 0 follows the 2023 draft of FIPS 203"):
        read(text(layout, [exchange(d, z, m, Kyber768.keygen())]), core)


BROKEN = {
    "bare hex": (
        f"{RECORDS[0]['pk'].hex()}\n" * 3,
        "line 1: .* kat reads NIST's .rsp and LWC files, other",
    ),
    "no known name": ("colour = blue\n", "no line has a known name; kat reads"),
    "cut after a key": (TEXT[: TEXT.rindex("m =")], "line 12: record 1 ends without m, ct, ss"),
    "cut in a value": (TEXT[:-3], "line 15: ss has 31 bytes"),
    "a misspelt name": (TEXT.replace("ct =", "cx ="), "line 7: record 0 ends without ct"),
    "half a seed": (re.sub(r"z = \w+\n", "", TEXT), "record 0 ends without z"),
    "no key": (text("c:ct k:ss"), "record 0 ends without sk"),
    "no coins": (text("pk sk"), "record 0 ends without d, z"),
    "no verdict": (text("pk", RECORDS[:1]) + "result = maybe", "line 2: result must be one of"),
    "a hash's": ("Len = 0\nMsg = 00\n", "line 1: len belongs to a hash such as keccak"),
}


@pytest.mark.parametrize("fault", BROKEN)
def test_names_the_line_of_a_fault(read, fault):
    contents, message = BROKEN[fault]
    with pytest.raises(InputError, match=message):
        read(contents)


def test_kat(pqhdl, tmp_path):
    wrong = RECORDS[1] | {"ss_n": flip(RECORDS[1]["ss_n"], 8 * 3)}
    layout = "d z ek:pk dk:sk m c:ct K:ss ct_n ss_n rho:d"
    (tmp_path / "kat.txt").write_text(text(layout, [RECORDS[0], wrong]))
    status, out, _ = pqhdl("kat", CORE, "kat.txt")
    assert (status, "8 cases ran, 7 passed" in out) == (1, True)
    assert "line 20, record 1, decaps: ss_n differs at byte 3" in out
    assert "Passed over 'rho' in kat.txt" in out
