"""The bench's rows as tables: a line for each scheme and tier."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

from ..platforms.firmware.scheme import Kind
from ..platforms.firmware.schemes import SCHEMES
from ..sim.riscv.processors import DEFAULT_PROCESSOR
from .peers import firmware_peers
from .seals import Row, mark

__all__: list[str] = []


def kind_of(row: Row) -> Kind:
    return SCHEMES[row["scheme"]].kind if row["scheme"] in SCHEMES else Kind.KEM


def work_of(row: Row) -> str:
    """The operation and, as an AEAD is timed at several, the size of its text."""
    return row["operation"] + (f"_{row['message_bytes']}" if kind_of(row) is Kind.AEAD else "")


def scheme_cell(row: Row) -> str:
    apart = row["standing"] == "non-standard" or kind_of(row) is Kind.SNEIK
    return row["scheme"] + f" ({row['standing']})" * apart + mark(row)


def cost_cells(runs: Sequence[Row]) -> dict[str, Any]:
    first, added, bare = runs[0], runs[0]["added_lut"], runs[0]["cpu_lut"]
    return {
        "Code": first["code_bytes"],
        "Stack": max(run["stack_bytes"] for run in runs),
        "Added LUT": added,
        "Of the CPU, %": round(100 * added / bare) if added is not None and bare else None,
    }


def firmware_lines(rows: Sequence[Row]) -> Iterator[dict[str, Any]]:
    rows = [row for row in rows if kind_of(row) in (Kind.KEM, Kind.SNEIK)]
    for (_, tier, masked), group in groupby(rows, itemgetter("scheme", "tier", "masked")):
        runs = list(group)
        first = runs[0]
        yield {
            "Scheme": scheme_cell(first),
            "Tier": tier + ", masked" * (masked and tier != "masked"),
            "Cycles": {run["operation"]: run["cycles"] for run in runs},
            "Speed-up": {run["operation"]: short(run["speed_up"]) for run in runs},
            **cost_cells(runs),
            "DSP": first["added_dsp"],
            "BRAM": first["added_bram"],
        }


def published_lines(rows: Sequence[Row]) -> Iterator[dict[str, Any]]:
    for peer in firmware_peers():
        runs = [
            row
            for row in rows
            if (row["scheme"], row["tier"], row["cpu"])
            == (peer["scheme"], peer["tier"], DEFAULT_PROCESSOR)
        ]
        if ours := {row["operation"]: row["cycles"] for row in runs}:
            theirs = dict(zip(ours, peer["cycles"], strict=False))
            yield {
                "Scheme": peer["scheme"] + mark(runs[0]),
                "Tier": peer["tier"],
                "Design": peer["design"],
                "Its cycles": theirs,
                "Ours over its": {op: round(ours[op] / n, 2) for op, n in theirs.items()},
            }


def short(ratio: float | None) -> float | None:
    return ratio and float(f"{ratio:.3g}")
