"""What synthesis leaves must still be the core."""

import pytest

from pqhdl.hdl import catalog
from pqhdl.platforms import synthesize, tools
from pqhdl.platforms.files import cached
from pqhdl.platforms.synthesis import TARGETS
from pqhdl.platforms.verilog import Verilog, emit
from pqhdl.sim.engines.compiled import VerilogLink
from pqhdl.sim.host import Host
from pqhdl.sim.kat.check import check_record
from pqhdl.sim.kat.digests import PUBLISHED_DIGESTS
from pqhdl.sim.kat.records import model_record

# Of the three families, only the iCE40 has models of its multipliers and block RAMs in Yosys.
SCRIPT = """
read_verilog design.v
{synthesize} -top {top}
select -assert-min 1000 t:SB_LUT4
select -assert-min 1 t:SB_MAC16
select -assert-min 1 t:SB_RAM40_4K
splitnets
rename -hide
opt_clean -purge
write_verilog -noattr netlist.v
design -reset
read_verilog -defer +/ice40/cells_sim.v
read_verilog netlist.v
hierarchy -top {top}
proc
flatten
opt_expr
rename -hide
opt_clean -purge
write_verilog -noattr modelled.v
"""


@pytest.mark.exhaustive
@pytest.mark.parametrize(("name", "preset"), [("ml-kem-768", "small"), ("ml-kem-512", "tiny")])
def test_the_synthesized_netlist_gives_the_known_answer(name, preset):
    design = catalog.design(name, preset=preset)
    verilog, top = emit(design).text, emit(design).top
    script = SCRIPT.format(synthesize=TARGETS["ice40"].command, top=top)

    def build(folder):
        (folder / "design.v").write_text(verilog)
        tools.yosys("Synthesizing", script, folder)

    folder = cached("netlist", [verilog, script, tools.version("yosys")], build)
    link = VerilogLink(Verilog(top, (folder / "modelled.v").read_text(), "", {}))
    link.patience = 1_000_000
    link.reset()
    record = model_record(catalog.find(design.name))
    assert record.digest() == PUBLISHED_DIGESTS[design.name]
    checked = check_record(Host(link, design.operations), design, record)
    outcomes = {case.operation: mismatch for case, mismatch in checked}
    assert outcomes == {"keygen": None, "encaps": None, "decaps": None}


def test_no_rom_goes_in_block_ram():
    """Yosys 0.71 would lose some of its bits on an iCE40. This NTT has 6 block RAMs of data."""
    assert synthesize(catalog.design("ntt", preset="small"), "ice40")["bram"] == 6
