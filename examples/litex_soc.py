"""A PicoRV32 system with ML-KEM-768, for the ULX3S 85F: python examples/litex_soc.py FOLDER

It writes the SoC's Verilog, its build script and its C headers, and runs no tool.
"""

import sys
from pathlib import Path

from litex.build.generic_platform import IOStandard, Pins, Subsignal
from litex.build.io import CRG
from litex.build.lattice import LatticeECP5Platform
from litex.soc.integration import export
from litex.soc.integration.soc_core import SoCCore

from pqhdl.hdl import catalog
from pqhdl.platforms.soc.litex import add_core

PINS = [
    ("clk25", 0, Pins("G2"), IOStandard("LVCMOS33")),
    ("serial", 0, Subsignal("tx", Pins("L4")), Subsignal("rx", Pins("M1")), IOStandard("LVCMOS33")),
]


def main(folder: Path) -> None:
    platform = LatticeECP5Platform("LFE5U-85F-6BG381C", PINS, toolchain="trellis")
    soc = SoCCore(platform, 25_000_000, cpu_type="picorv32", integrated_rom_size=0x8000)
    soc.crg = CRG(platform.request("clk25"))
    add_core(soc, "kem", catalog.design("ml-kem-768"), folder / "kem")

    soc.finalize()
    soc.build(build_dir=str(folder / "gateware"), build_name="soc", run=False)
    (folder / "mem.h").write_text(export.get_mem_header(soc.bus.regions))


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "build/litex").absolute())
