"""Reading known-answer files of any kind."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from ...hdl.design import Entry
from .acvp import read_acvp
from .cases import Answers, FileCase
from .rsp import parse_rsp, refuse_other_set
from .text import read_lines
from .vector_sets import is_json, parse_vector_set

__all__: list[str] = []


def read_answers(paths: Sequence[Path], entry: Entry) -> Answers:
    """Every case for ``entry``, once all the files are known to be sound."""
    records, vector_sets = [], []
    for path in paths:
        lines = list(read_lines(path))
        if is_json(lines):
            vector_sets.append(parse_vector_set(path, lines))
        else:
            records += parse_rsp(path, lines, entry)

    answers = read_acvp(vector_sets, entry)
    answers.records += len(records)
    for record in records:
        place = (record.path, "record", record.count, record.lines["count"], record.lines)
        explain = partial(refuse_other_set, entry, record)
        answers.cases += [FileCase(case, *place, explain) for case in record.cases(entry)]
    return answers
