"""A row of a core with several parameter sets, seen as a row for each."""

from collections.abc import Iterable, Iterator, Mapping
from typing import TypeVar

from .seals import Row

__all__: list[str] = []

#: A row's figures that go by a name which starts with the set's.
_BY_SET = (
    *("cycles", "interval", "toggles", "floor", "floor_ratio"),
    *("ops_per_second", "line_bytes", "bytes"),
)
_Figure = TypeVar("_Figure", int, float)


def whole(cycles: Mapping[str, _Figure]) -> dict[str, _Figure]:
    """Without the other forms of an operation that is there, such as ``sign_online``,
    and without those that only manage a key."""
    own = {op: n for op, n in cycles.items() if not op.endswith("_key")}
    return {op: n for op, n in own.items() if "_" not in op or op.split("_")[0] not in own}


def each_set(rows: Iterable[Row]) -> Iterator[Row]:
    """Each has the whole core's area, and names its ``set`` if the core has others."""
    for row in rows:
        sets = dict.fromkeys(title.split()[0] for title in row["cycles"] if " " in title)
        yield from [of_set(row, name) for name in sets] or [row]


def of_set(row: Row, name: str) -> Row:
    start, own = f"{name} ", dict(row)
    own["set"] = name
    for key in filter(row.get, _BY_SET):
        own[key] = {t.removeprefix(start): n for t, n in row[key].items() if t.startswith(start)}
    if "lut_cycles" in row:
        own["lut_cycles"] = row["lut"] * sum(whole(own["cycles"]).values())
    return own


def set_of(row: Row) -> str:
    return row.get("set", row["core"])


def set_suffix(row: Row) -> str:
    """What follows the name of a core or a design."""
    return f" as {row['set']}" if "set" in row else ""
