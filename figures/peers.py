"""Other people's figures, from ``peers.toml``."""

import tomllib
from collections.abc import Collection
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from ..platforms.points import Point

__all__: list[str] = []

Peer = dict[str, Any]
#: In place of an operation: all three together.
EXCHANGE = "exchange"


def _data() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def peers_of(cores: Collection[str]) -> list[Peer]:
    """Each has its ``group``, and which of ``cores`` it stands ``beside``."""
    peers = []
    for group in _data()["groups"]:
        beside = [name for name in cores if any(fnmatchcase(name, p) for p in group["cores"])]
        if beside:
            peers += [{"group": group["title"], "beside": beside, **p} for p in group["peers"]]
    return peers


def paper_rows() -> list[Peer]:
    """The FrodoKEM paper's table, which has a design for each operation."""
    paper = _data()["paper"]
    origin = {"basis": paper["basis"], "source": paper["source"]}
    return [dict(zip(paper["columns"], row, strict=True)) | origin for row in paper["rows"]]


def _rows_of(name: str) -> list[Peer]:
    table = _data()[name]
    return [dict(zip(table["columns"], row, strict=True)) for row in table["rows"]]


def firmware_peers() -> list[Peer]:
    return _rows_of("firmware")


def cipher_peers() -> list[Peer]:
    return _rows_of("ciphers")


def counterpart(paper_row: Peer) -> Point:
    return Point.named(paper_row["core"], ops=[paper_row["operation"]], lanes=paper_row["lanes"])


def cycles_of(speed: Peer) -> dict[str, int]:
    """As given, or as a clock and a rate imply them."""
    if "per_second" in speed and "mhz" in speed:
        return {op: round(speed["mhz"] * 1e6 / rate) for op, rate in speed["per_second"].items()}
    return speed.get("cycles", {})


def rates_of(speed: Peer) -> dict[str, float]:
    """As given, or as a clock and cycles imply them."""
    if "cycles" in speed and "mhz" in speed:
        return {op: speed["mhz"] * 1e6 / cycles for op, cycles in speed["cycles"].items()}
    return speed.get("per_second", {})
