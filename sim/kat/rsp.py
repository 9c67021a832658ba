"""NIST's ``.rsp`` files for a KEM."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ...hdl import InputError, catalog
from ...hdl.design import Entry
from ..models import model
from ..models.drbg import SEED_BYTES
from .records import FILE_NAMES, Record, draw_coins
from .text import read_lines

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


def _error(path: Path, line: int, message: str) -> InputError:
    return InputError(f"{path}, line {line}: {message}")


def _assignments(path: Path) -> Iterator[tuple[int, str, str]]:
    for number, line in enumerate(read_lines(path), start=1):
        if line.startswith("{"):
            raise _error(path, number, "this is JSON, but this core's answers come as a .rsp file")
        if not line or line.startswith("#") or re.fullmatch(r"\[[^]]*\]", line):
            continue
        name, equals, value = line.partition("=")
        key = name.strip().lower()
        if not equals or key not in _KEYS:
            expected = f"expected NAME = VALUE with one of {', '.join(_KEYS)}"
            raise _error(path, number, f"{expected}, but found {line[:24]!a}")
        yield number, key, "".join(value.partition("#")[0].split())


def _finish(path: Path, fields: dict[str, tuple[int, str]]) -> FileRecord:
    lines = {key: line for key, (line, _) in fields.items()}
    line, count = fields["count"]
    if not re.fullmatch(r"[0-9]{1,18}", count):
        raise _error(path, line, f"count must be a whole number, not {count[:24]!a}")
    values = {}
    for key, (line, digits) in fields.items():
        if key == "count":
            continue
        if not digits:
            raise _error(path, line, f"{key} is empty; a .req file holds no answers")
        if stray := re.search(r"[^0-9a-fA-F]", digits):
            raise _error(path, line, f"{key} holds {stray[0]!a}, which is not a hex digit")
        if len(digits) % 2:
            raise _error(path, line, f"{key} has an odd number of hex digits; is the file cut?")
        values[key] = bytes.fromhex(digits)
    if missing := [key for key in _KEYS if key not in fields]:
        message = f"record {int(count)} ends without {', '.join(missing)}; is the file cut?"
        raise _error(path, max(lines.values()), message)
    return FileRecord(int(count), values, path, lines)


def _records(path: Path) -> Iterator[FileRecord]:
    fields: dict[str, tuple[int, str]] = {}
    for line, key, value in _assignments(path):
        if key == "count" and fields:
            yield _finish(path, fields)
            fields = {}
        if key in fields:
            raise _error(path, line, f"a second {key} in one record; is a count line missing?")
        if key != "count" and not fields:
            raise _error(path, line, f"{key} comes before the first count line")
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
            coins = draw_coins(other, record.values["seed"])
            if model(other.name).keygen(coins["keygen"])[0] == record.values["pk"]:
                message = f"record {record.count} is for {other.name}, not {entry.name}"
                raise _error(record.path, record.lines["pk"], message)


def read_rsp(path: Path, entry: Entry) -> list[FileRecord]:
    """Every record, checked to be whole and of ``entry``'s parameter set."""
    records = list(_records(path))
    if records:
        refuse_other_set(entry, records[0])
    for record in records:
        for key, size in _sizes(entry).items():
            if (found := len(record.values[key])) != size:
                message = f"{key} has {found} bytes, but {entry.name}'s has {size}"
                hint = "is the file cut, or for another parameter set?"
                raise _error(path, record.lines[key], f"{message}; {hint}")
    return records
