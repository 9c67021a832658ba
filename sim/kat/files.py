"""Reading known-answer files of any kind."""

import re
from collections.abc import Sequence
from pathlib import Path

from ...hdl.entry import Entry
from . import hashes, kems, signatures
from .acvp import read_acvp
from .assignments import ParagraphReader
from .cases import Answers
from .exchanges import is_exchanges, parse_exchanges
from .owners import by_owner
from .text import error_at, read_lines
from .vector_sets import is_json, parse_vector_sets

__all__: list[str] = []


def read_answers(paths: Sequence[Path], entry: Entry) -> Answers:
    """Every case for ``entry``, once all the files are known to be sound."""
    answers, vector_sets = Answers(), []
    for path in paths:
        lines = list(read_lines(path))
        if is_json(lines):
            vector_sets += (found := parse_vector_sets(path, lines))
            answers.passed_over += [f"{path}, which holds no vectors"] * (not found)
        elif is_exchanges(lines, entry):
            exchanges = parse_exchanges(path, lines, entry)
            answers.records += len(exchanges)
            answers.cases += [case for cases in exchanges for case in cases]
        else:
            _read_records(path, lines, entry, answers)
    read_acvp(vector_sets, entry, answers)
    return answers


def _purpose(entry: Entry) -> str:
    if entry.hashes or entry.name == hashes.HASH_BLOCK:
        return "hashes"
    return "signatures" if entry.signs else "key exchanges"


def _content(lines: Sequence[str]) -> str:
    for content, names in (("signatures", "sm|smlen"), ("hashes", "md|output")):
        if any(re.match(rf"\s*({names})\s*[=:]", line, re.IGNORECASE) for line in lines):
            return content
    return "key exchanges"


def _read_records(path: Path, lines: Sequence[str], entry: Entry, answers: Answers) -> None:
    purposes = {_purpose(part) for part in entry.sets}
    content = _content(lines) if len(purposes) > 1 else min(purposes)
    if content not in purposes:
        raise error_at(path, 1, f"this reads as {content}, and {entry.name} has none")
    is_hash, kind = content == "hashes", signatures if content == "signatures" else kems
    reader = ParagraphReader(path, (hashes if is_hash else kind).SPELLINGS)
    records = reader.read(lines)
    if is_hash:
        found = list(hashes.hash_cases(lines, records))
        answers.records += len(found)
        answers.foreign += found.count(None)
        answers.cases += filter(None, found)
    else:
        answers.records += len(records)
        sets = [part for part in entry.sets if _purpose(part) == content]
        for owner, run in by_owner(kind, sets, records):
            answers.cases += kind.cases_of(owner, run)
    answers.passed_over += reader.passed_over()
