"""Write the Verilog and manifest.json of a core or block."""

import argparse
from pathlib import Path

from ..platforms import generate
from ..platforms.export import MANIFEST, describe
from .common import add_design_arguments, chosen_design, print_json

__all__: list[str] = []


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_design_arguments(parser)
    parser.add_argument("-o", "--output", type=Path, metavar="DIR", help="default: build/CORE")


def run(args: argparse.Namespace) -> int:
    design = chosen_design(args)
    folder = args.output or Path("build", design.name)
    verilog = generate(design, folder)
    if args.json:
        print_json(
            {**describe(design), "verilog": str(verilog), "manifest": str(folder / MANIFEST)}
        )
    else:
        print(f"{design}\n  Verilog:  {verilog}\n  Manifest: {folder / MANIFEST}")
    return 0
