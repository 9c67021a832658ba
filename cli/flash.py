"""Build a bitstream, and load it into a board."""

import argparse
from pathlib import Path

from ..platforms.boards.catalog import find_board
from ..platforms.boards.loader import load, loader_command
from . import bitstream
from .common import chosen_design, core_arguments, print_json

__all__: list[str] = []


def add_arguments(parser: argparse.ArgumentParser) -> None:
    bitstream.add_arguments(parser)
    parser.add_argument(
        "--write-flash",
        action="store_true",
        help="replace what the board boots from; an iCEBreaker has no other way",
    )
    parser.add_argument("--cable", help="openFPGALoader's name for a JTAG cable of your own")


def run(args: argparse.Namespace) -> int:
    design = chosen_design(args)
    command = loader_command(find_board(args.board), write_flash=args.write_flash, cable=args.cable)
    report = bitstream.build(design, args)
    load(command, Path(report["bitstream"]))
    memory = "flash" if "--write-flash" in command else "SRAM"
    if args.json:
        print_json({**report, "loaded": memory.lower()})
    else:
        bitstream.print_report(design, report)
        selftest = f"pqhdl selftest {core_arguments(design)} --port PORT"
        print(f"Loaded into the board's {memory}. Next: {selftest}")
    return 0
