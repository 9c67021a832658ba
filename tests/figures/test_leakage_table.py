import sys
from pathlib import Path

import pytest

from pqhdl.figures import leakage
from pqhdl.sim.leakage import measure_leakage

PAGE = (Path(__file__).parents[2] / "docs/security.md").read_text(encoding="utf-8")


def run(monkeypatch, page, **settings):
    def briefly(design, traces, **given):
        return measure_leakage(design, 512, target="ice40", **given, **settings)

    monkeypatch.setattr(leakage, "measure_leakage", briefly)
    monkeypatch.setattr(sys, "argv", ["leakage", str(page), "--only", "masked-and"])
    with pytest.raises(SystemExit) as ended:
        leakage.main()
    return ended.value.code


@pytest.mark.parametrize("masks_off", [False, True])
def test_a_row_is_written_where_it_belongs_and_a_leak_fails(monkeypatch, tmp_path, masks_off):
    (page := tmp_path / "page.md").write_text(PAGE, encoding="utf-8")
    assert run(monkeypatch, page, masks_off=masks_off) == masks_off
    before, after = PAGE.splitlines(), page.read_text(encoding="utf-8").splitlines()
    (row,) = (line for line in after if line not in before)
    _, name, traces, *_, leaks, _, _ = map(str.strip, row.split("|"))
    assert (name, traces, leaks != "0") == ("masked-and", "512", masks_off)
    assert [line for line in after if line != row] == [
        line for line in before if not line.startswith("| masked-and |")
    ]


def test_a_page_without_the_table_is_left_alone(monkeypatch, tmp_path):
    (page := tmp_path / "page.md").write_text("Mine\n")
    assert (run(monkeypatch, page), page.read_text()) == (
        "the page has no table of traces",
        "Mine\n",
    )
