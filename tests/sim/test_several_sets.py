"""Hosts and files of known answers, on a core that has several parameter sets."""

import json

import pytest

from pqhdl.hdl import InputError, catalog
from pqhdl.sim import SerialCore, Simulation
from pqhdl.sim.kat.files import read_answers
from pqhdl.sim.kat.records import model_record
from pqhdl.sim.models import model
from support.board import served
from support.cores import SEVERALS, case, joined
from support.stirrer import joined_stirrer, stirred, stirrer
from support.vectors import acvp_files

ML_KEM = ("ml-kem-512", "ml-kem-768", "ml-kem-1024")
on_real_cores = pytest.mark.parametrize("name", [case(e.name, quick=False) for e in SEVERALS])


@pytest.fixture(scope="module")
def core():
    with Simulation(joined_stirrer(), engine="amaranth") as simulation:
        yield simulation


def test_a_scheme_with_no_context_refuses_one(core):
    with pytest.raises(InputError, match=r"^sdith-l1-gf256 takes no context$"):
        core.sign(bytes(8), b"", context=b"x", set="sdith-l1-gf256")


def test_each_call_runs_the_set_that_it_names(core):
    key, coins, message = bytes(range(24)), b"8 coins.", b"a message"
    assert b"".join(core.keygen(coins, set="ml-kem-512")) == stirred(168, coins)
    assert b"".join(core.keygen(coins, set="ML_KEM_1024")) == stirred(64, coins, step=4)
    assert [len(result) for result in core.encaps(key, set="ml-kem-1024")] == [16, 8]
    signature = core.sign(key[:8], message, coins, set="sdith-l3-gf256")
    assert signature == stirred(16, key[:8], coins, message, step=13)
    assert core.verify(key[:8], signature, message, set="sdith-l1-gf256")
    core.sign_offline(key[:8], set="sdith-l3-gf256")
    assert core.sign_online(message, set="sdith-l3-gf256") == stirred(16, message, step=16)


@pytest.mark.parametrize(
    ("chosen", "message"),
    [
        (None, "needs a parameter set; choose from ml-kem-512, ml-kem-1024$"),
        ("saber", "cannot be 'saber'; choose from ml-kem-512, ml-kem-1024, sdith-l1-gf256, "),
        (3, "cannot be 3; choose from ml-kem-512"),
        ("sdith-l1-gf256", "sdith-l1-gf256 has no 'decaps'; it has keygen, sign, verify"),
        ("ml-kem-512", "secret_key must be 160 bytes, not 40"),
    ],
)
def test_a_set_is_never_guessed(core, chosen, message):
    with pytest.raises(InputError, match=message):
        core.decaps(bytes(40), bytes(16), set=chosen)


def test_a_simulation_may_have_a_usual_set():
    with Simulation(joined_stirrer(), set="ml-kem-1024", engine="amaranth") as core:
        assert len(core.keygen()[0]) == 24
        assert len(core.keygen(set="ml-kem-512")[0]) == 8
    with pytest.raises(InputError, match=r"cannot be 'ml-kem-768'; choose from ml-kem-512$"):
        Simulation("ml-kem-512", set="ml-kem-768")


def test_a_cores_only_set_is_sent_as_0(monkeypatch):
    with Simulation(stirrer(), engine="amaranth") as core:
        sent, send = [], core._link.send
        monkeypatch.setattr(
            core._link, "send", lambda packets: (sent.extend(packets), send(packets))
        )
        core.keygen(set="ml-kem-512")
    assert sent[0] == bytes([1, 1, 0, 0, 0, 0, 0, 0])


def sets_read(folder, names, *texts):
    (path := folder / "kat.rsp").write_text("\n".join(texts))
    return [(f.case.set, f.case.operation) for f in read_answers([path], joined(*names)).cases]


def record(name):
    return model_record(catalog.find(name)).text()


def whole_kem(*names):
    return [(name, op) for name in names for op in ("keygen", "encaps", "decaps")]


def test_each_record_goes_to_the_set_of_its_sizes(tmp_path):
    order = ("ml-kem-1024", "ml-kem-512", "ml-kem-768", "ml-kem-512")
    assert sets_read(tmp_path, ML_KEM, *map(record, order)) == whole_kem(*order)


def test_values_tell_sets_of_the_same_sizes_apart(tmp_path):
    twins = ("kyber-512", "ml-kem-512", "kyber-512-90s")
    assert sets_read(tmp_path, twins, *map(record, twins[::-1])) == whole_kem(*twins[::-1])
    key = model_record(catalog.find("ml-kem-512")).values["pk"]
    with pytest.raises(InputError, match="line 1: record 0 could be for kyber-512 or ml-kem-512 "):
        sets_read(tmp_path, twins, f"ek = {key.hex()}\nresult = pass")


def test_a_file_goes_to_the_sets_of_its_kind(tmp_path):
    mixed = ("sdith-l1-gf256", "saber")
    assert sets_read(tmp_path, mixed, record("saber")) == whole_kem("saber")
    assert sets_read(tmp_path, mixed, record(mixed[0]))[:2] == [
        (mixed[0], "keygen"),
        (mixed[0], "sign"),
    ]


def test_a_key_of_another_sets_size_is_a_bad_key_in_a_file_for_one_set(tmp_path):
    other = model_record(catalog.find("ml-kem-1024")).values["pk"]
    refused = f"count = 0\nek = {other.hex()}\nresult = fail\n"
    found = sets_read(tmp_path, ML_KEM, refused, record("ml-kem-768"))
    assert found == [("ml-kem-768", "encaps"), *whole_kem("ml-kem-768")]


@pytest.mark.parametrize(
    ("name", "message"),
    [("saber", "record 0 is for saber"), ("kyber-768", "record 0 is for kyber-768")],
)
def test_a_file_for_none_of_the_sets_is_refused(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        sets_read(tmp_path, ML_KEM, record(name))


def test_each_acvp_group_goes_to_its_set(tmp_path):
    groups = []
    for n, name in enumerate(ML_KEM):
        ek, dk = model(name).keygen(bytes(64))
        test = {"tcId": n, "d": "00" * 32, "z": "00" * 32, "ek": ek.hex(), "dk": dk.hex()}
        groups.append({"tgId": n, "parameterSet": name.upper(), "tests": [test]})
    (path := tmp_path / "a.json").write_text(json.dumps({"testGroups": groups}))
    answers = read_answers([path], joined("saber", *ML_KEM[1:]))
    assert ([found.case.set for found in answers.cases], answers.foreign) == (list(ML_KEM[1:]), 1)


@on_real_cores
def test_sim_runs_every_set_or_one(pqhdl, name):
    operations = catalog.design(name).operations
    titles, last = [f"{op.set} {op.name}" for op in operations], operations[-1].set
    every = json.loads(pqhdl("sim", name, "--json", "--profile")[1])
    assert every["passed"]
    assert list(every["cycles"]) == list(every["profile"]) == titles
    one = json.loads(pqhdl("sim", name, "--json", "--parameter-set", last.upper())[1])
    assert one["cycles"] == {t: n for t, n in every["cycles"].items() if t.split()[0] == last}


@pytest.mark.parametrize("verb", ["sim", "kat x.rsp", "selftest --port x", "explore --max-lut 9"])
def test_a_verb_refuses_a_set_that_the_core_lacks(pqhdl, verb):
    verb, *rest = verb.split()
    status, _, error = pqhdl(verb, "saber", *rest, "--parameter-set", "hila5")
    assert (status, error.count("\n")) == (2, 1)
    assert "the parameter set cannot be 'hila5'; choose from saber" in error


@on_real_cores
def test_an_acvp_file_runs_whole(pqhdl, name):
    sizes = len(catalog.design(name).sets.keys() & set(ML_KEM))
    if not sizes:
        pytest.skip("it has no ML-KEM")
    report = json.loads(pqhdl("kat", name, *acvp_files(), "--json")[1])
    assert report["passed"] == report["ran"] == report["records"] * sizes // 3 > 0


@on_real_cores
def test_a_board_runs_every_set(pqhdl, name):
    operations = catalog.design(name).operations
    with served(name) as port:
        report = json.loads(pqhdl("selftest", name, "--port", port, "--json")[1])
        with SerialCore(name, port) as core, pytest.raises(InputError, match="needs a parameter"):
            core.keygen()
    assert report["passed"]
    assert list(report["cycles"]) == [f"{op.set} {op.name}" for op in operations]
