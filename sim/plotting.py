"""What every plot shares. Matplotlib is slow to import, so only a plot loads it."""

import io
import re
from pathlib import Path
from typing import Any

from ..hdl import InputError
from ..platforms.files import check_writable, replacing

__all__: list[str] = []

_SUFFIXES = (".png", ".svg", ".pdf")
#: Where a decade has ticks, by the least ratio of an axis's ends.
_TICKS = ((300, (1,)), (5, (1, 2, 5)), (0, (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8)))


def check_plot(path: Path) -> None:
    if path.suffix.lower() not in _SUFFIXES:
        raise InputError(f"cannot draw {path}; end its name with {', '.join(_SUFFIXES)}")
    check_writable(path, folder=False)


def new_figure(width: float, height: float) -> Any:
    from matplotlib.figure import Figure

    return Figure(figsize=(width, height), layout="constrained")


def use_log_scales(panel: Any) -> None:
    """Call once the data is in. Ticks are plain numbers, and there are some on any span."""
    from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

    panel.set(xscale="log", yscale="log")
    panel.margins(0.1)
    for axis, limits in ((panel.xaxis, panel.get_xlim()), (panel.yaxis, panel.get_ylim())):
        span = limits[1] / limits[0]
        steps = next(steps for least, steps in _TICKS if span >= least)
        axis.set_major_locator(LogLocator(subs=steps))
        axis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        axis.set_minor_formatter(NullFormatter())
    panel.grid(color="0.9")
    panel.set_axisbelow(True)


def save(figure: Any, path: Path) -> None:
    with replacing(path) as draft:
        figure.savefig(draft)


def inline_svg(figure: Any, name: str) -> str:
    """An element for a web page. ``name`` keeps its ids apart from those of others there."""
    from matplotlib import rc_context

    text = io.StringIO()
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": name}):
        metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(text, format="svg", metadata=metadata)
    element = text.getvalue()[text.getvalue().index("<svg") :]
    return re.sub(r' xmlns(:\w+)?="[^"]*"|(?<=<g) id="[^"]*"', "", element)
