"""A case: one operation with its known answer, from whatever kind of file."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from ...hdl import Operation, Status
from .assignments import Paragraph

__all__: list[str] = []


class Caller(Protocol):
    def call(
        self,
        name: str,
        *operands: bytes,
        set: str | None = ...,
        slot: int | None = ...,
        check_lengths: bool = ...,
        redraw: Callable[[int], bytes] | None = ...,
    ) -> list[bytes]: ...


@dataclass(frozen=True)
class Case:
    operation: str
    operands: tuple[bytes, ...]
    #: The results in order, by the file's names for them. A key check has none.
    results: Mapping[str, bytes]
    status: Status = Status.DONE
    #: For coins that do not serve, what is drawn after each attempt.
    redraw: Callable[[int], bytes] | None = field(default=None, compare=False)
    set: str | None = field(default=None, compare=False)
    slot: int | None = None

    @property
    def label(self) -> str:
        """What its figures go by."""
        return self.operation + "_slot" * bool(self.slot and not self.operation.endswith("_key"))

    def run(self, host: Caller) -> list[bytes]:
        # A key of the wrong length is the hardware's to refuse.
        return host.call(
            self.operation,
            *self.operands,
            set=self.set,
            slot=self.slot,
            check_lengths=False,
            redraw=self.redraw,
        )


def key_check(
    operation: Operation, passes: bool, key: bytes | None, other: bytes | None = None
) -> Case:
    """Only the status matters. An operand that is left out is zeros."""
    pairs = list(zip((key, other), operation.operands, strict=True))
    operands = tuple(bytes(f.size) if given is None else given for given, f in pairs)
    fit = all(given is None or len(given) == f.size for given, f in pairs)
    refusal = Status.BAD_KEY if fit else Status.BAD_LENGTH
    return Case(operation.name, operands, {}, Status.DONE if passes else refusal, set=operation.set)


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

    @staticmethod
    def of(
        case: Case, record: Paragraph, refuse_other_set: Callable[[], None] = lambda: None
    ) -> "FileCase":
        lines = {found.name: found.line for found in record.fields.values()}
        place = (record.path, "record", record.number, record.first_line, lines)
        return FileCase(case, *place, refuse_other_set)


@dataclass
class Answers:
    """What some files hold for one core."""

    cases: list[FileCase] = field(default_factory=list)
    records: int = 0
    #: Cases that share a file with its own, but are for other hardware.
    foreign: int = 0
    #: Files and names that played no part.
    passed_over: list[str] = field(default_factory=list)
