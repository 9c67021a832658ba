"""Designs by name, so that they can go to another process, a cache or a file."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from ..hdl import Design, catalog
from ..hdl.options import DEFAULT_PRESET, Setting
from ..hdl.stream.protocol import operation_names

__all__: list[str] = []


@dataclass(frozen=True)
class Point:
    """One design has one name: a preset if it is one, or else its changes to the default."""

    core: str
    preset: str
    changes: tuple[tuple[str, Setting], ...]
    #: None for all of them.
    ops: tuple[str, ...] | None
    masked: bool

    @classmethod
    def of(cls, design: Design) -> Self:
        entry = catalog.find(design.name).version(design.masked)
        own = {option.name: design.options[option.name] for option in entry.options}
        same = (name for name, options in entry.presets.items() if options == own)
        preset = next(same, DEFAULT_PRESET)
        changes = tuple(
            (k, v) for k, v in design.options.items() if v != entry.presets[preset].get(k)
        )
        ops = tuple(operation_names(design.operations))
        ops = None if design.operations == entry.operations else ops
        return cls(design.name, preset, changes, ops, design.masked)

    @classmethod
    def named(cls, core: str, **choices: Any) -> Self:
        """Takes what ``catalog.design`` takes."""
        return cls.of(catalog.design(core, **choices))

    @classmethod
    def of_row(cls, row: Mapping[str, Any]) -> Self:
        """From what ``export.describe`` gave."""
        return cls.named(
            row["core"], ops=row["ops"] or None, masked=row["masked"], **row["options"]
        )

    @property
    def design(self) -> Design:
        return catalog.design(
            self.core, preset=self.preset, ops=self.ops, masked=self.masked, **dict(self.changes)
        )

    @property
    def _names_preset(self) -> bool:
        return self.preset != DEFAULT_PRESET or not self.changes

    @property
    def settings(self) -> str:
        words = [self.preset] * self._names_preset + [f"{k}={v}" for k, v in self.changes]
        words += [f"{'+'.join(self.ops)} only"] if self.ops else []
        return " ".join(words + ["masked"] * self.masked)

    @property
    def arguments(self) -> list[str]:
        """What names it on the command line."""
        words = [self.core, *["--masked"] * self.masked]
        words += ["--preset", self.preset] * self._names_preset
        words += [word for name, value in self.changes for word in ("--set", f"{name}={value}")]
        return words + (["--ops", ",".join(self.ops)] if self.ops else [])

    def __str__(self) -> str:
        return f"{self.core} {self.settings}"
