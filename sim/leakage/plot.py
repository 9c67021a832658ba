"""The t-curves, as a picture."""

from pathlib import Path

import numpy as np

from ...hdl import InputError
from ...platforms.files import check_writable, replacing
from .campaign import LeakageReport

__all__: list[str] = []

_SUFFIXES = (".png", ".svg", ".pdf")
_MOST_COLUMNS = 1000


def check_plot(path: Path) -> None:
    if path.suffix.lower() not in _SUFFIXES:
        raise InputError(f"cannot draw {path}; end its name with {', '.join(_SUFFIXES)}")
    check_writable(path, folder=False)


def draw(report: LeakageReport, title: str, path: Path) -> None:
    """A panel for each unit. A long curve is drawn as the band between its extremes."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 1.4 + 0.7 * len(report.units)), layout="constrained")
    panels = figure.subplots(len(report.units), sharex=True, squeeze=False)[:, 0]
    starts = np.arange(0, len(report.t), -(-len(report.t) // _MOST_COLUMNS))
    leaking, limit = {leak.unit for leak in report.leaks}, report.threshold
    curves = np.nan_to_num(report.t, posinf=10 * limit, neginf=-10 * limit).T
    for panel, unit, t in zip(panels, report.units, curves, strict=True):
        low, high = np.minimum.reduceat(t, starts), np.maximum.reduceat(t, starts)
        panel.fill_between(starts, low, high, color="tab:red" if unit in leaking else "tab:blue")
        for sign in (1, -1):
            panel.axhline(sign * limit, color="gray", linestyle="--", linewidth=0.8)
        panel.set_ylabel(unit, rotation=0, ha="right", va="center")
    panels[-1].set_xlabel("cycle")
    figure.suptitle(f"{title}: t for {report.traces:,} traces; the dashes are at ±{limit:.2f}")
    with replacing(path) as draft:
        figure.savefig(draft)
