"""The bench's rows of block ciphers and AEADs, as tables and curves."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

from ..platforms.firmware.scheme import Kind
from .bench_tables import cost_cells, kind_of, scheme_cell, short
from .peers import cipher_peers
from .seals import Row

__all__: list[str] = []

Cells = dict[str, Any]


def _groups(rows: Sequence[Row], kind: Kind) -> Iterator[tuple[Cells, list[Row]]]:
    chosen = (row for row in rows if kind_of(row) is kind)
    for (_, tier), group in groupby(chosen, itemgetter("scheme", "tier")):
        runs = list(group)
        yield {"Scheme": scheme_cell(runs[0]), "Tier": tier}, runs


def cipher_lines(rows: Sequence[Row]) -> Iterator[Cells]:
    stated = {peer["scheme"]: peer["cycles_per_byte"] for peer in cipher_peers()}
    for name, runs in _groups(rows, Kind.CIPHER):
        yield name | {
            "Cycles a byte": {run["operation"]: run["cycles_per_byte"] for run in runs},
            "On a Cortex-M3": dict(enumerate(stated.get(runs[0]["scheme"], ()))),
            "Speed-up": {run["operation"]: short(run["speed_up"]) for run in runs},
            **cost_cells(runs),
        }


def aead_lines(rows: Sequence[Row]) -> Iterator[Cells]:
    for name, runs in _groups(rows, Kind.AEAD):
        longest = max(run["message_bytes"] for run in runs)
        whole = [run for run in runs if run["message_bytes"] == longest]
        yield name | {
            "Cycles to encrypt": curve(runs),
            "Cycles a byte": {run["operation"]: run["cycles_per_byte"] for run in whole},
            **cost_cells(runs),
        }


def curve(runs: Sequence[Row]) -> dict[int, int]:
    """The cycles of encryption, by the bytes of text."""
    return {run["message_bytes"]: run["cycles"] for run in runs if run["operation"] == "encrypt"}
