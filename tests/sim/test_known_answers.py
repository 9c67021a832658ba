import pytest

from pqhdl.hdl import catalog
from pqhdl.sim import Simulation
from pqhdl.sim.kat.check import check_record
from pqhdl.sim.kat.records import PUBLISHED_DIGESTS, UNOFFICIAL_DIGESTS, model_record
from pqhdl.sim.kat.rsp import read_rsp
from pqhdl.sim.models import model
from support.cores import every_design
from support.vectors import rsp_file

DIGESTS = PUBLISHED_DIGESTS | UNOFFICIAL_DIGESTS
ALL_PASS = {"keygen": None, "encaps": None, "decaps": None}


@pytest.mark.parametrize("name", catalog.names())
def test_model_gives_the_first_record(name):
    record = model_record(catalog.find(name))
    assert record.digest() == DIGESTS[name]
    assert model(name).decaps(record.values["sk"], record.values["ct"]) == record.values["ss"]


@pytest.mark.parametrize("name", catalog.names())
def test_model_gives_every_record_of_the_file(name):
    entry = catalog.find(name)
    records = read_rsp(rsp_file(name), entry)
    assert len(records) >= 2
    assert [r.values for r in records] == [model_record(entry, r.count).values for r in records]


@pytest.mark.parametrize(("name", "preset"), every_design())
def test_hardware_gives_the_first_record(name, preset):
    record = model_record(catalog.find(name))
    assert record.digest() == DIGESTS[name]
    with Simulation(catalog.design(name, preset=preset)) as core:
        assert dict(check_record(core, core.design, record)) == ALL_PASS
