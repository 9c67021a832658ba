import pytest

from pqhdl.hdl import catalog
from pqhdl.sim import Simulation
from pqhdl.sim.kat.check import check_record
from pqhdl.sim.kat.digests import DIGESTS
from pqhdl.sim.kat.files import read_answers
from pqhdl.sim.kat.records import model_record, record_faults
from pqhdl.sim.models import model
from support.cores import SINGLES, every_design
from support.vectors import answer_files


def test_every_core_but_one_has_a_known_answer():
    assert {entry.name for entry in SINGLES} - set(DIGESTS) == {"kyber-512-ascon"}


@pytest.mark.parametrize("name", DIGESTS)
def test_model_gives_the_first_record(name):
    record = model_record(catalog.find(name))
    assert record.digest() == DIGESTS[name]
    if "ct" in record.values:
        assert model(name).decaps(record.values["sk"], record.values["ct"]) == record.values["ss"]


@pytest.mark.parametrize("name", [name for name in DIGESTS if name.startswith("sdith")])
def test_model_gives_every_signature_of_the_files(name):
    scheme, cases = model(name), read_answers(answer_files(name), catalog.find(name)).cases
    assert len(cases) == 10
    for keygen, sign, verify in ([f.case for f in cases[n : n + 3]] for n in (0, 5)):
        (sk, coins, message), (pk, signature, _) = sign.operands, verify.operands
        assert scheme.keygen(*keygen.operands) == (pk, sk)
        assert scheme.sign(sk, message, coins) == signature
        assert scheme.verify(pk, signature, message)


@pytest.mark.parametrize("name", [name for name in DIGESTS if not catalog.find(name).signs])
def test_model_gives_every_answer_of_the_files(name):
    kem, cases = model(name), read_answers(answer_files(name), catalog.find(name)).cases
    # HILA5's record 57 takes a second attempt, which its own tests make.
    answered = [f.case for f in cases if f.case.results and (name, f.number) != ("hila5", 57)]
    assert len(answered) >= 3
    for case in answered:
        results = getattr(kem, case.operation)(*case.operands)
        assert (results if len(case.results) > 1 else (results,)) == tuple(case.results.values())


@pytest.mark.parametrize(("name", "preset"), every_design())
def test_hardware_gives_the_first_record(name, preset):
    with Simulation(catalog.design(name, preset=preset)) as core:
        for entry in catalog.find(name).sets:
            assert not record_faults(entry)
            outcomes = check_record(core, core.design, model_record(entry), entry.name)
            passed = [case.operation for case, mismatch in outcomes if not mismatch]
            assert passed == [op.name for op in entry.operations]
