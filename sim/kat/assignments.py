"""Files of ``name = value`` lines, whatever they test."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from ...hdl import InputError
from .text import error_at, parse_hex

__all__: list[str] = []

FORMATS = (
    "kat reads NIST's .rsp and LWC files, other records of NAME = HEX lines, ACVP's JSON, "
    "and the output of NewHope's testvectors"
)
#: Names that show a file to be for another kind of core.
_OWNERS = {
    **dict.fromkeys(("ct", "ss", "ek", "dk"), "a KEM"),
    **dict.fromkeys(("mlen", "smlen", "sm"), "a signature scheme"),
    **dict.fromkeys(("len", "md", "outputlen"), "a hash such as keccak"),
}
_ASSIGNMENT = re.compile(r"([^=:]{1,64})[=:](.*)")


@dataclass(frozen=True)
class Assignment:
    line: int
    #: As the file spells it, in lower case.
    name: str
    text: str


@dataclass(frozen=True)
class Paragraph:
    """A record's lines, and the bracketed ones above it, by the reader's own names for them."""

    path: Path
    #: Its ``count``, or else its place in the file.
    number: int
    first_line: int
    last_line: int
    fields: Mapping[str, Assignment]

    def __contains__(self, key: str) -> bool:
        return key in self.fields

    def error(self, key: str, message: str) -> InputError:
        """``message`` goes on from the field's name."""
        return error_at(self.path, self.fields[key].line, f"{self.fields[key].name} {message}")

    def require(self, *keys: str) -> None:
        if missing := [key for key in keys if key not in self]:
            message = f"record {self.number} ends without {', '.join(missing)}; is the file cut?"
            raise error_at(self.path, self.last_line, message)

    def require_sizes(
        self, core: str, values: Mapping[str, bytes], sizes: Mapping[str, int]
    ) -> None:
        for key, size in sizes.items():
            if (found := len(values[key])) != size:
                hint = "is the file cut, or for another parameter set?"
                raise self.error(key, f"has {found} bytes, but {core}'s has {size}; {hint}")

    def integer(self, key: str) -> int:
        return _integer(self.path, self.fields[key])

    def hex(self, key: str, *, may_be_empty: bool = False) -> bytes:
        field = self.fields[key]
        if not field.text and not may_be_empty:
            raise self.error(key, "is empty; a .req file holds no answers")
        try:
            return parse_hex(field.name, field.text)
        except ValueError as error:
            raise error_at(self.path, field.line, str(error)) from None


def _integer(path: Path, field: Assignment) -> int:
    if not re.fullmatch(r"[0-9]{1,18}", field.text):
        message = f"{field.name} must be a whole number, not {field.text[:24]!a}"
        raise error_at(path, field.line, message)
    return int(field.text)


class ParagraphReader:
    """``spellings`` has each key's names. Other names are passed over.

    A record ends before a ``count``, a header of a known name, or a name that it already has. So
    blank lines may be missing or doubled: they only say where such a repeat's record began.
    """

    def __init__(self, path: Path, spellings: Mapping[str, Collection[str]]) -> None:
        self._path = path
        self._keys = {name: key for key, names in spellings.items() for name in names}
        self._keys["count"] = "count"
        self._unknown: dict[str, None] = {}

    def read(self, lines: Iterable[str]) -> list[Paragraph]:
        paragraphs = []
        for headers, own in self._groups(lines):
            count = _integer(self._path, own["count"]) if "count" in own else len(paragraphs)
            first, *_, last = sorted(2 * [field.line for field in own.values()])
            paragraphs.append(Paragraph(self._path, count, first, last, headers | own))
        if self._unknown and not paragraphs:
            raise error_at(self._path, 1, f"no line has a known name; {FORMATS}")
        return paragraphs

    def passed_over(self) -> list[str]:
        """A line on the unknown names, if there were any."""
        names = [ascii(name) for name in self._unknown]
        more = f" and {len(names) - 5} more names" * (len(names) > 5)
        return [f"{', '.join(names[:5])}{more} in {self._path}"] * bool(names)

    def _groups(
        self, lines: Iterable[str]
    ) -> Iterator[tuple[dict[str, Assignment], dict[str, Assignment]]]:
        headers: dict[str, Assignment] = {}
        own: dict[str, Assignment] = {}
        gap = 0
        for number, line in enumerate(lines, start=1):
            gap = gap if line else number
            is_header = line.startswith("[") and line.endswith("]")
            field = self._assignment(number, line[1:-1] if is_header else line, is_header)
            if not field:
                continue
            key = self._keys[field.name]
            if own and (is_header or key == "count"):
                yield headers, own
                own = {}
            elif key in own and "count" in own:
                message = f"a second {field.name} in one record; is a count line missing?"
                raise error_at(self._path, number, message)
            elif key in own:
                start = gap if gap > own[key].line else number
                yield headers, {k: f for k, f in own.items() if f.line < start}
                own = {k: f for k, f in own.items() if f.line > start}
            if is_header:
                headers = headers | {key: field}
            else:
                own[key] = field
        if own:
            yield headers, own

    def _assignment(self, number: int, line: str, is_header: bool) -> Assignment | None:
        text = line.partition("#")[0].strip()
        match = _ASSIGNMENT.fullmatch(text)
        if not match:
            if not text or is_header:
                return None
            message = f"expected NAME = VALUE, but found {line[:24]!a}; {FORMATS}"
            raise error_at(self._path, number, message)
        name = " ".join(match[1].lower().split())
        if name in self._keys:
            return Assignment(number, name, "".join(match[2].split()))
        if not is_header:
            if name in _OWNERS:
                message = f"{name} belongs to {_OWNERS[name]}; is the file for another core?"
                raise error_at(self._path, number, message)
            self._unknown[name] = None
        return None
