"""Reading a text file however an editor saved it."""

import codecs
import io
import re
from collections.abc import Iterator
from pathlib import Path

from ...hdl import InputError

__all__: list[str] = []

MAX_FILE_BYTES = 256_000_000


def error_at(path: Path, line: int, message: str) -> InputError:
    return InputError(f"{path}, line {line}: {message}")


def parse_hex(name: str, text: str) -> bytes:
    """Raises a :class:`ValueError` that says what is wrong with field ``name``."""
    digits = "".join(text.split())
    if stray := re.search(r"[^0-9a-fA-F]", digits):
        raise ValueError(f"{name} holds {stray[0]!a}, which is not a hex digit")
    if len(digits) % 2:
        raise ValueError(f"{name} has an odd number of hex digits; is the file cut?")
    return bytes.fromhex(digits)


def _encoding(data: bytes) -> str:
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    # Without a mark, UTF-16 shows in the zero half of the first, ASCII, character.
    if data[:2].count(0) == 1:
        return "utf-16-be" if data[0] == 0 else "utf-16-le"
    return "utf-8"


def read_lines(path: Path) -> Iterator[str]:
    """The lines, stripped. Bytes that decode to nothing become U+FFFD, for the parser to name."""
    too_large = InputError(f"{path}: larger than the limit of {MAX_FILE_BYTES // 10**6} MB")
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise too_large
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)  # a pipe does not say how long it is
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if len(data) > MAX_FILE_BYTES:
        raise too_large
    for line in io.TextIOWrapper(io.BytesIO(data), _encoding(data), errors="replace"):
        # Joined files carry marks in the middle, and DOS tools leave a Ctrl-Z at the end.
        yield line.replace("\ufeff", "").rstrip("\x1a").strip()
