"""Reading known-answer files of any kind."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from ...hdl.design import Entry
from .acvp import read_acvp
from .cases import Answers, FileCase
from .exchanges import is_exchanges, parse_exchanges
from .rsp import parse_rsp, refuse_other_set
from .text import read_lines
from .vector_sets import is_json, parse_vector_set

__all__: list[str] = []


def read_answers(paths: Sequence[Path], entry: Entry) -> Answers:
    """Every case for ``entry``, once all the files are known to be sound."""
    records, vector_sets, exchanges = [], [], []
    for path in paths:
        lines = list(read_lines(path))
        if is_json(lines):
            vector_sets.append(parse_vector_set(path, lines))
        elif is_exchanges(lines):
            exchanges += parse_exchanges(path, lines, entry)
        else:
            records += parse_rsp(path, lines, entry)

    answers = read_acvp(vector_sets, entry)
    answers.records += len(records) + len(exchanges)
    answers.cases += [case for cases in exchanges for case in cases]
    for record in records:
        place = (record.path, "record", record.count, record.lines["count"], record.lines)
        explain = partial(refuse_other_set, entry, record)
        answers.cases += [FileCase(case, *place, explain) for case in record.cases(entry)]
    return answers
