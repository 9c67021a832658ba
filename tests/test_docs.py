import re
from pathlib import Path

import pytest

from pqhdl.hdl import catalog
from pqhdl.sim.kat.records import draw_coins, model_record
from support.cores import real_core

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLES = [
    pytest.param(code, id=page.name)
    for page in PAGES
    for code in re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
]


@pytest.mark.parametrize("code", EXAMPLES)
def test_examples_run(code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(code, {})


def test_worked_example_is_what_the_core_does():
    entry, bench = catalog.find("frodokem-640-shake"), real_core("frodokem-640-shake")
    coins = draw_coins(entry, model_record(entry).values["seed"])["keygen"]
    bench.host.keygen(coins)
    given = [bench.link.given[n][1].data for n in (0, 1, 1 + 1202)]
    page = (ROOT / "docs/ports.md").read_text(encoding="utf-8")
    shown = [int(word, 16) for word in re.findall(r"`([0-9A-F]{16})`", page)]
    assert shown == [0x0101, int.from_bytes(coins[:8], "little"), *given]
