"""NIST's ``.rsp`` files for a KEM."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ...hdl import catalog
from ...hdl.design import Entry
from ..models import model
from ..models.drbg import SEED_BYTES
from .records import FILE_NAMES, Coins, Record
from .text import error_at, parse_hex

__all__: list[str] = []

_KEYS = ("count", "seed", *FILE_NAMES.values())


@dataclass(frozen=True)
class FileRecord(Record):
    path: Path
    #: The line of each key.
    lines: dict[str, int]


def _sizes(entry: Entry) -> dict[str, int]:
    fields = [field for op in entry.operations for field in op.results]
    return {"seed": SEED_BYTES} | {FILE_NAMES[field.name]: field.size for field in fields}


def _assignments(path: Path, lines: Iterable[str]) -> Iterator[tuple[int, str, str]]:
    for number, line in enumerate(lines, start=1):
        if not line or line.startswith("#") or re.fullmatch(r"\[[^]]*\]", line):
            continue
        name, equals, value = line.partition("=")
        key = name.strip().lower()
        if not equals or key not in _KEYS:
            expected = f"expected NAME = VALUE with one of {', '.join(_KEYS)}"
            raise error_at(path, number, f"{expected}, but found {line[:24]!a}")
        yield number, key, "".join(value.partition("#")[0].split())


def _finish(path: Path, fields: dict[str, tuple[int, str]]) -> FileRecord:
    lines = {key: line for key, (line, _) in fields.items()}
    line, count = fields["count"]
    if not re.fullmatch(r"[0-9]{1,18}", count):
        raise error_at(path, line, f"count must be a whole number, not {count[:24]!a}")
    values = {}
    for key, (line, digits) in fields.items():
        if key == "count":
            continue
        if not digits:
            raise error_at(path, line, f"{key} is empty; a .req file holds no answers")
        try:
            values[key] = parse_hex(key, digits)
        except ValueError as error:
            raise error_at(path, line, str(error)) from None
    if missing := [key for key in _KEYS if key not in fields]:
        message = f"record {int(count)} ends without {', '.join(missing)}; is the file cut?"
        raise error_at(path, max(lines.values()), message)
    return FileRecord(int(count), values, path, lines)


def _records(path: Path, lines: Iterable[str]) -> Iterator[FileRecord]:
    fields: dict[str, tuple[int, str]] = {}
    for line, key, value in _assignments(path, lines):
        if key == "count" and fields:
            yield _finish(path, fields)
            fields = {}
        if key in fields:
            raise error_at(path, line, f"a second {key} in one record; is a count line missing?")
        if key != "count" and not fields:
            raise error_at(path, line, f"{key} comes before the first count line")
        fields[key] = (line, value)
    if fields:
        yield _finish(path, fields)


def refuse_other_set(entry: Entry, record: FileRecord) -> None:
    """Raise if the record is the right answer for another core.

    Sets can share every size, and official files carry outdated titles, so the models decide.
    """
    sizes = {key: len(value) for key, value in record.values.items()}
    for other in catalog.CORES:
        if other is not entry and _sizes(other) == sizes:
            coins = Coins(other, record.values["seed"])
            if model(other.name).keygen(coins.of["keygen"])[0] == record.values["pk"]:
                message = f"record {record.count} is for {other.name}, not {entry.name}"
                raise error_at(record.path, record.lines["pk"], message)


def parse_rsp(path: Path, lines: Iterable[str], entry: Entry) -> list[FileRecord]:
    """Every record, checked to be whole and of ``entry``'s parameter set."""
    records = list(_records(path, lines))
    if records:
        refuse_other_set(entry, records[0])
    for record in records:
        for key, size in _sizes(entry).items():
            if (found := len(record.values[key])) != size:
                message = f"{key} has {found} bytes, but {entry.name}'s has {size}"
                hint = "is the file cut, or for another parameter set?"
                raise error_at(path, record.lines[key], f"{message}; {hint}")
    return records
