"""A case: one operation with its known answer, from whatever kind of file."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ...hdl import Status

__all__: list[str] = []


@dataclass(frozen=True)
class Case:
    operation: str
    operands: tuple[bytes, ...]
    #: The results in order, by the file's names for them. A key check has none.
    results: Mapping[str, bytes]
    status: Status = Status.DONE
    #: For coins that do not serve, what is drawn after each attempt.
    redraw: Callable[[int], bytes] | None = field(default=None, compare=False)


@dataclass(frozen=True)
class FileCase:
    case: Case
    path: Path
    #: What the file calls a case's group of values, and its number there.
    noun: str
    number: int
    #: Where the case begins, and where each result is if the format tells.
    line: int
    lines: Mapping[str, int] = field(default_factory=dict)
    #: Called on a wrong answer. Raises if the cause is that the file is for another core.
    refuse_other_set: Callable[[], None] = lambda: None


@dataclass
class Answers:
    """What some files hold for one core."""

    cases: list[FileCase] = field(default_factory=list)
    records: int = 0
    #: Cases for the other parameter sets that share a file.
    foreign: int = 0
