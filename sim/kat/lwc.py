"""The files of NIST's lightweight competition for an AEAD, and the like for a block cipher."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ...platforms.firmware.lightweight import BLOCK_BYTES
from ...platforms.firmware.program import Firmware
from ...platforms.firmware.scheme import Kind
from .assignments import Paragraph, ParagraphReader
from .cases import Answers, Case, FileCase
from .text import read_lines

__all__: list[str] = []

_FIELDS = ("key", "nonce", "ad", "pt", "ct")
#: Three of them must fit in the simulated processor's RAM.
LONGEST_TEXT = 16_384


def read_lwc(paths: Sequence[Path], firmware: Firmware) -> Answers:
    answers, cases_of = Answers(), _block_cases if firmware.kind is Kind.CIPHER else _aead_cases
    for path in paths:
        reader = ParagraphReader(path, {name: (name,) for name in _FIELDS})
        for record in reader.read(read_lines(path)):
            answers.records += 1
            answers.cases += (FileCase.of(case, record) for case in cases_of(firmware, record))
        answers.passed_over += reader.passed_over()
    return answers


def _aead_cases(firmware: Firmware, record: Paragraph) -> Iterator[Case]:
    if "nonce" not in record and "ct" in record and "ad" not in record:
        raise record.error("ct", f"has no nonce, but {firmware.scheme} is an AEAD")
    record.require(*_FIELDS)
    values = {name: record.hex(name, may_be_empty=name in ("ad", "pt")) for name in _FIELDS}
    key, nonce, data, text, sealed = values.values()
    for name in ("ad", "pt"):
        if len(values[name]) > LONGEST_TEXT:
            raise record.error(name, f"is longer than the limit of {LONGEST_TEXT:,} bytes")
    sizes = {name: firmware.sizes[name] for name in ("key", "nonce")}
    record.require_sizes(firmware.scheme, values, sizes | {"ct": len(text) + firmware.sizes["tag"]})
    yield Case("encrypt", (key, nonce, data, text), {"ct": sealed})
    yield Case("decrypt", (key, nonce, data, sealed), {"pt": text})


def _block_cases(firmware: Firmware, record: Paragraph) -> Iterator[Case]:
    if "nonce" in record:
        raise record.error("nonce", f"belongs to an AEAD, but {firmware.scheme} is a bare cipher")
    sizes = {"key": firmware.sizes["key"], "pt": BLOCK_BYTES, "ct": BLOCK_BYTES}
    record.require(*sizes)
    values = {name: record.hex(name) for name in sizes}
    record.require_sizes(firmware.scheme, values, sizes)
    for count, operation in enumerate(("one_block", "two_blocks"), start=1):
        yield Case(operation, (values["key"], count * values["pt"]), {"ct": count * values["ct"]})
