"""Write the Verilog and manifest.json of a core or block, and what its bus needs."""

import argparse
import json
from pathlib import Path

from ..platforms import generate
from ..platforms.export import MANIFEST, describe
from ..platforms.names import DEFAULT_PREFIX
from ..sim import make_testbench
from .common import add_bus_argument, add_design_arguments, chosen_design, print_json, print_table

__all__: list[str] = []

_LABELS = {
    "c_header": "C header",
    "c_driver": "C driver",
    "register_table": "Registers",
    "fusesoc": "FuseSoC",
    "testbench": "Testbench",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_design_arguments(parser)
    add_bus_argument(parser)
    parser.add_argument(
        "--prefix", default=DEFAULT_PREFIX, help="starts every name, to tell two cores apart"
    )
    parser.add_argument("-o", "--output", type=Path, metavar="DIR", help="default: build/CORE")


def run(args: argparse.Namespace) -> int:
    design, naming = chosen_design(args), {"bus": args.bus, "prefix": args.prefix}
    folder = args.output or Path("build", design.label)
    testbench = make_testbench(design, **naming) if design.operations else None
    verilog = generate(design, folder, testbench=testbench, **naming)
    manifest = json.loads((folder / MANIFEST).read_text(encoding="utf-8"))
    paths = {key: str(folder / manifest[key]) for key in _LABELS if key in manifest}
    if args.json:
        report = {**describe(design), "bus": args.bus, "verilog": str(verilog)}
        print_json(report | {"manifest": str(folder / MANIFEST), **paths})
        return 0
    print(design)
    rows = [("Verilog:", folder / name) for name in manifest["files"]]
    rows += [(f"{_LABELS[key]}:", path) for key, path in paths.items()]
    print_table([*rows, ("Manifest:", folder / MANIFEST)])
    if testbench:
        print(f"To run the testbench, in {folder}:\n  {manifest['testbench_command']}")
    return 0
