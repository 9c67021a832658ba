"""The t-curves, as a picture."""

from pathlib import Path

import numpy as np

from ..plotting import new_figure, save
from .findings import LeakageReport

__all__: list[str] = []

_MOST_COLUMNS = 1000


def draw(report: LeakageReport, title: str, path: Path) -> None:
    """A panel for each unit. A long curve is drawn as the band between its extremes."""
    figure = new_figure(10, 1.4 + 0.7 * len(report.units))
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
    save(figure, path)
