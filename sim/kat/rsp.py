"""NIST's ``.rsp`` files, of a KEM or of a signature scheme."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ...hdl import catalog
from ...hdl.design import Entry
from ..models import model
from ..models.drbg import SEED_BYTES
from .records import FILE_NAMES, LENGTH_NAMES, Coins, Record, SignatureRecord
from .text import error_at, parse_hex

__all__: list[str] = []

_KEM_KEYS = ("count", "seed", *FILE_NAMES.values())
_SIGNATURE_KEYS = ("count", "seed", "mlen", "msg", "pk", "sk", "smlen", "sm")
_NUMBERS = ("count", *LENGTH_NAMES.values())


@dataclass(frozen=True)
class FileRecord(Record):
    path: Path
    #: The line of each key.
    lines: dict[str, int]


class _SignatureFileRecord(FileRecord, SignatureRecord):
    pass


def _sizes(entry: Entry, record: Record) -> dict[str, int]:
    """What ``entry`` would have in each of the record's values."""
    results = {field.name: field.size for op in entry.operations for field in op.results}
    sizes = {key: results[name] for name, key in FILE_NAMES.items() if name in results}
    if entry.signs:
        message = len(record.values.get("msg", b""))
        sizes |= {"msg": message, "sm": results["signature"] + message}
    return {"seed": SEED_BYTES} | sizes


def _assignments(
    path: Path, lines: Iterable[str], keys: Sequence[str]
) -> Iterator[tuple[int, str, str]]:
    for number, line in enumerate(lines, start=1):
        if not line or line.startswith("#") or re.fullmatch(r"\[[^]]*\]", line):
            continue
        name, equals, value = line.partition("=")
        key = name.strip().lower()
        if equals and key not in keys and key in _KEM_KEYS + _SIGNATURE_KEYS:
            kind = "a KEM" if key in _KEM_KEYS else "a signature scheme"
            raise error_at(path, number, f"{key} belongs to {kind}; is the file for another core?")
        if not equals or key not in keys:
            expected = f"expected NAME = VALUE with one of {', '.join(keys)}"
            raise error_at(path, number, f"{expected}, but found {line[:24]!a}")
        yield number, key, "".join(value.partition("#")[0].split())


def _finish(path: Path, fields: dict[str, tuple[int, str]], keys: Sequence[str]) -> FileRecord:
    lines = {key: line for key, (line, _) in fields.items()}
    numbers, values = {}, {}
    for key, (line, digits) in fields.items():
        if key in _NUMBERS and re.fullmatch(r"[0-9]{1,18}", digits):
            numbers[key] = int(digits)
            continue
        if key in _NUMBERS:
            raise error_at(path, line, f"{key} must be a whole number, not {digits[:24]!a}")
        if not digits and key != "msg":
            raise error_at(path, line, f"{key} is empty; a .req file holds no answers")
        try:
            values[key] = parse_hex(key, digits)
        except ValueError as error:
            raise error_at(path, line, str(error)) from None
    if missing := [key for key in keys if key not in fields]:
        message = f"record {numbers['count']} ends without {', '.join(missing)}; is the file cut?"
        raise error_at(path, max(lines.values()), message)
    if "sm" not in keys:
        return FileRecord(numbers["count"], values, path, lines)
    if numbers["mlen"] == 0 and values["msg"] == bytes(1):
        values["msg"] = b""  # NIST's program prints an empty string as 00
    for key, name in LENGTH_NAMES.items():
        if (found := len(values[key])) != numbers[name]:
            message = f"{key} has {found} bytes, but {name} is {numbers[name]}; is the file cut?"
            raise error_at(path, lines[key], message)
    if not values["sm"].endswith(values["msg"]):
        raise error_at(path, lines["sm"], "sm does not end with msg; is the file for another core?")
    return _SignatureFileRecord(numbers["count"], values, path, lines)


def _records(path: Path, lines: Iterable[str], keys: Sequence[str]) -> Iterator[FileRecord]:
    fields: dict[str, tuple[int, str]] = {}
    for line, key, value in _assignments(path, lines, keys):
        if key == "count" and fields:
            yield _finish(path, fields, keys)
            fields = {}
        if key in fields:
            raise error_at(path, line, f"a second {key} in one record; is a count line missing?")
        if key != "count" and not fields:
            raise error_at(path, line, f"{key} comes before the first count line")
        fields[key] = (line, value)
    if fields:
        yield _finish(path, fields, keys)


def refuse_other_set(entry: Entry, record: FileRecord) -> None:
    """Raise if the record is the right answer for another core.

    Sets can share every size, and official files carry outdated titles, so the models decide.
    """
    sizes = {key: len(value) for key, value in record.values.items()}
    for other in catalog.CORES:
        if other is not entry and _sizes(other, record) == sizes:
            coins = Coins(other, record.values["seed"])
            if model(other.name).keygen(coins.of["keygen"])[0] == record.values["pk"]:
                message = f"record {record.count} is for {other.name}, not {entry.name}"
                raise error_at(record.path, record.lines["pk"], message)


def parse_rsp(path: Path, lines: Iterable[str], entry: Entry) -> list[FileRecord]:
    """Every record, checked to be whole and of ``entry``'s parameter set."""
    records = list(_records(path, lines, _SIGNATURE_KEYS if entry.signs else _KEM_KEYS))
    if records:
        refuse_other_set(entry, records[0])
    for record in records:
        for key, size in _sizes(entry, record).items():
            if (found := len(record.values[key])) != size:
                message = f"{key} has {found} bytes, but {entry.name}'s has {size}"
                hint = "is the file cut, or for another parameter set?"
                raise error_at(path, record.lines[key], f"{message}; {hint}")
    return records
