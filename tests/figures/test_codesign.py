"""The comparison of the submissions, on made-up and on stored figures."""

import json

import pytest

from pqhdl.figures.bench import bench_plan, read_bench
from pqhdl.figures.codesign import SUBMISSIONS, codesign_lines
from pqhdl.figures.page import markdown
from pqhdl.figures.plots import submissions_ranked
from pqhdl.figures.seals import CARRIED_FROM, without
from pqhdl.hdl import InputError
from pqhdl.platforms.firmware.program import Firmware
from pqhdl.sim.riscv.image import build_image, sources
from pqhdl.sim.riscv.processors import PROCESSORS
from support.firmware import machine
from support.published import published

PUBLISHED = published()


def made_up():
    def row(scheme, tier, cycles, **more):
        own = {"scheme": scheme, "tier": tier, "cycles": cycles, "added_lut": 7000, **more}
        first = next(row for row in PUBLISHED["bench"]["rows"] if row["scheme"] == "saber")
        first = without(first, CARRIED_FROM, "extension_cycles")
        return [first | own | {"operation": op} for op in ("encaps", "decaps")]

    return [
        *row("saber", "software", 1000),
        *row("saber", "accelerated", 500),
        *row("lac-128", "software", 3000),
        *row("lac-128", "accelerated", 200, extension_cycles=50),
        *row("lac-128", "accelerated", 999, cpu="picorv32"),
        *row("sntrup761", "software", 10),
    ]


def test_the_ranks_the_speed_up_and_the_share():
    report = PUBLISHED | {"bench": {"rows": made_up()}}
    page = markdown(report)
    assert page.count("| 1 | LAC | lac-128 | 3,000 | 2 | 200 | 15 | 75 | 7,000 |") == 2
    assert page.count("| 2 | Saber | saber | 1,000 | 1 | 500 | 2 |  | 7,000 |") == 2
    assert "| NTRU Prime |" not in page

    ((_, figure),) = submissions_ranked(report)
    cycles, *bars = figure.axes
    assert [label.get_text() for label in cycles.get_yticklabels()] == ["lac-128", "saber"]
    assert [list(line.get_xdata()) for line in cycles.lines[:2]] == [[200, 500], [3000, 1000]]
    widths = [[bar.get_width() for bar in panel.patches[:2]] for panel in bars]
    assert widths == [[15, 2], [75, 0], [7000, 7000]]


def test_a_page_names_the_benchs_commit_if_that_is_another():
    def page(commit):
        return markdown(PUBLISHED | {"bench": {"rows": made_up(), "commit": commit}})

    assert "the firmware was timed at 0123456789." in page("0123456789abcdef")
    assert "was timed at" not in page(PUBLISHED["commit"])


def test_the_whole_bench_has_every_submission():
    planned = {job.firmware for job in bench_plan((), ["vexriscv"], ["accelerated"], area=False)}
    assert {Firmware(name, "accelerated") for name in SUBMISSIONS} <= planned
    assert len(set(SUBMISSIONS.values())) == 8
    assert not list(codesign_lines([], "encaps"))


@pytest.mark.parametrize("fault", [{"extension_cycles": "9"}, {"cycles": 0}])
def test_a_row_that_gives_no_share_is_refused(tmp_path, fault):
    bench = {"format_version": 1, "rows": [made_up()[0] | fault]}
    (path := tmp_path / "bench.json").write_text(json.dumps(bench))
    with pytest.raises(InputError, match=f"lacks a valid '{next(iter(fault))}'"):
        read_bench(path)


@pytest.mark.long
@pytest.mark.parametrize(
    ("scheme", "cpu", "wipe"),
    [("round5-1cca-5d", "vexriscv", 2 * 509), ("saber", "picorv32", 256)],
)
def test_a_wait_for_a_unit_is_the_extensions_and_a_loop_is_not(scheme, cpu, wipe):
    firmware, processor = Firmware(scheme, "accelerated"), PROCESSORS[cpu]
    files = sources(firmware, processor)
    files["own.c"] = """#include "parameters.h"
    int pqhdl_init(void) { pqrv_enable(); pqrv_units_wipe(); return 0; }
    int own(int wipes, int turns)
    {
        while (wipes--) pqrv_units_wipe();
        while (turns--) __asm__ volatile("");
        return 0;
    }"""
    image = build_image(files, ["own.c"], ["own"], processor)
    system = machine(cpu, firmware.hardware)
    waiting, looping = system.call(image, "own", 9, 0), system.call(image, "own", 0, 1000)
    assert waiting.cycles > 8 * wipe
    assert 0.9 * waiting.cycles < waiting.extension_cycles < waiting.cycles
    assert looping.extension_cycles == 0 < 1000 < looping.cycles
