"""Which edits to the source make a stored row out of date."""

import linecache
from pathlib import Path

import pytest

from pqhdl import figures
from pqhdl.figures import bench_rows
from pqhdl.figures.rows import Measure
from pqhdl.platforms.firmware.program import Firmware
from pqhdl.platforms.points import Point


@pytest.fixture
def edit(monkeypatch):
    """Changes a source file as ``inspect`` sees it."""

    def change(name, old, new):
        path = Path(figures.__file__).parents[1] / name
        text = path.read_text(encoding="utf-8")
        assert old in text
        lines = text.replace(old, new).splitlines(keepends=True)
        monkeypatch.setitem(linecache.cache, str(path), (0, None, lines, str(path)))

    return change


@pytest.mark.parametrize(
    ("name", "old", "new", "holds"),
    [
        ("figures/cycles.py", "CASES = 20", "CASES = 21", False),
        ("figures/cycles.py", "taken[0] + 1", "taken[0]", False),
        ("figures/rows.py", "1e6", "2e6", False),
        ("sim/engines/link.py", "self.stalls = bytes(1)", "self.stalls = b'1'", False),
        ("figures/cycles.py", "Where rejection sampling", "When rejection sampling", True),
        ("figures/cycles.py", "its known answer", "the known answer", True),
        ("sim/engines/link.py", "no signal matches", "nothing matches", True),
    ],
)
def test_a_reports_row(monkeypatch, edit, name, old, new, holds):
    point = Point.named("ntt", n=8, q=17, butterflies=1)
    monkeypatch.setattr(Measure, "_measure", lambda job: {"again": bool(job.earlier)})
    row = Measure(point)()
    edit(name, old, new)
    assert Measure(point, earlier=[row])()["again"] != holds


@pytest.mark.parametrize(
    ("name", "old", "new", "holds"),
    [
        ("sim/riscv/machine.py", "// 4) * 4", "// 8) * 8", False),
        ("figures/bench_rows.py", "call.size, 1)", "call.size, 2)", False),
        ("sim/riscv/workload.py", "warm=self.warm", "warm=True", False),
        ("sim/riscv/machine.py", "Fills all free RAM", "Fills the free RAM", True),
    ],
)
def test_a_benchs_row(monkeypatch, edit, name, old, new, holds):
    keys = []
    monkeypatch.setattr(bench_rows, "cached_json", lambda _, inputs, __: keys.append(inputs) or [])
    firmware = Firmware.named("sneik", "software")
    row = bench_rows.Timing(firmware, "vexriscv", area=False)()
    edit(name, old, new)
    bench_rows.Timing(firmware, "vexriscv", area=False, earlier=[row])()
    assert len(keys) == len(set(map(tuple, keys))) == (1 if holds else 2)
