"""The report's plan, files and baseline, on made-up or stored figures."""

import json
import re
import subprocess
import sys
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

import pytest

from pqhdl.figures.baseline import COMMITTED, read_baseline
from pqhdl.figures.manual import manual_pages
from pqhdl.figures.page import markdown
from pqhdl.figures.peers import cycles_of, paper_rows, peers_of
from pqhdl.figures.plan import full_plan, quick_plan
from pqhdl.figures.plots import cycles_against_lanes
from pqhdl.hdl import catalog
from support.published import FIGURES, published
from support.workers import Pretend, made_up_row

pytestmark = pytest.mark.usefixtures("empty_cache")
QUICK = ("report", "--quick", "--baseline", "base.json", "-o", "out")


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.links, self.ids, self.words = [], [], set(), ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name.endswith(("href", "src"))]
        self.ids.add(dict(attributes).get("id"))

    def handle_data(self, data):
        self.words += data


def test_the_full_report(pqhdl, monkeypatch, tmp_path):
    Pretend().replace(monkeypatch, "report")
    status, out, _ = pqhdl("report", "-o", "out", "--json")
    report = json.loads((tmp_path / "out/report.json").read_text())
    assert (status, json.loads(out), report["format_version"]) == (0, report, 1)
    assert report["commit"] is None or re.fullmatch("[0-9a-f]{40}", report["commit"])
    assert {"amaranth", "yosys", "nextpnr-ecp5"} <= report["tools"].keys()
    assert {row["core"] for row in report["rows"]} == {
        entry.name for entry in (*catalog.CORES, *catalog.joined_cores())
    }
    built = {(row["core"], row["preset"]): row for row in report["rows"] if "board" in row}
    assert built.keys() == {
        ("frodokem-640-shake", "balanced"),
        ("frodokem-640-shake", "fast"),
        ("ml-kem+ml-dsa+sha3", "balanced"),
    }
    fast = built["frodokem-640-shake", "fast"]
    assert (fast["core"], fast["mhz"], fast["ops_per_second"]["encaps"]) == (
        "frodokem-640-shake",
        50,
        24378.4,
    )

    text = (tmp_path / "out/report.md").read_text(encoding="utf-8")
    assert (
        "| frodokem-640-trivium | encaps | 16 | 207,360 | 5,001 / 207,000 | 6,600 / 5,796 |" in text
    )
    assert len(re.findall(r"^\| frodokem-(640|976)-trivium \| \w+ \| \d+ \|", text, re.M)) == 24
    assert "| Xing and Li | measured | 6,380 / 7,999 / 10,116 | 8,910 | 2 | 3 | 218 |" in text
    assert "| frodokem-640-trivium (non-standard) fast | ours |" in text
    assert "| SPQCop, HILA5 | stated | 60,088 | 13,500 |" in text
    assert "SDitH in Hardware" in text
    assert "| frodokem-640-shake | fast | 2,001 / 2,001 / 2,001 | 2,051 / 2,051 / 2,051 |" in text
    # The board reaches 60 MHz but was built at 50, which both its row and the peers' table use.
    assert "| 50 | 60 | 24,378 / 24,378 / 24,378 | 2 / 2 / 2 |" in text
    assert re.search(r"frodokem-640-shake fast \| ours \|.*\| 50 \| 24,378 / ", text)
    kems, variants = (text.split(f"## {h}")[1].split("\n## ")[0] for h in ("The KEMs", "Kyber's"))
    assert all((f"\n| {e.name} |" in kems) != bool(e.signs or e.parts) for e in catalog.CORES)
    assert "| hila5 | withdrawn | CPA | 3,836 |" in kems
    assert "| kyber-512 | balanced | 1 / 1 / 1 | 1 | 1 | 1 |" in variants
    assert variants.count("| kyber-512") == 4

    page = Page((tmp_path / "out/report.html").read_text(encoding="utf-8"))
    assert page.tags.count("svg") >= 4
    assert page.links
    assert all(link[0] == "#" and link[1:] in page.ids for link in page.links)
    assert not {"script", "link", "img"} & set(page.tags)


def test_the_pages_of_figures_are_those_of_the_stored_rows():
    pages = manual_pages(published())
    assert pages == {name: FIGURES.with_name(name).read_text(encoding="utf-8") for name in pages}
    assert set(markdown(published()).splitlines()) <= set("".join(pages.values()).splitlines())


def test_no_design_is_plotted_below_its_floor():
    panels = [panel for _, figure in cycles_against_lanes(published()) for panel in figure.axes]
    assert "saber" in [panel.get_title() for panel in panels]
    for panel in panels:
        floors, ours = (dict(line.get_xydata()) for line in panel.lines)
        assert all(cycles >= floors[lanes] for lanes, cycles in ours.items())


def test_a_rate_is_rounded_once():
    report = published()
    row = next(row for row in report["rows"] if row["core"] == "ml-kem-768")  # it has peers
    row["ecp5"] = next(row["ecp5"] for row in report["rows"] if "ecp5" in row)
    # 96,730,000 / 2,736 is 35,354.53, which the row holds as 35,354.5.
    row |= {"mhz": 96.73, "interval": dict.fromkeys(row["cycles"], 2736)}
    row["ops_per_second"] = dict.fromkeys(row["cycles"], 35354.5)
    assert markdown(report).count("| 35,355 / 35,355 / 35,355 |") == 2


def test_a_new_core_joins_through_the_catalog_alone(monkeypatch):
    entry = replace(catalog.find("ml-kem-1024"), name="new", flagship=True)
    entry = replace(entry, masked=replace(entry.masked, name="new"))
    monkeypatch.setattr(catalog, "CORES", (*catalog.CORES, entry))
    monkeypatch.setitem(catalog._BY_NAME, "new", entry)
    jobs = [str(job) for job in full_plan([], seeds=1) if job.point.core == "new"]
    presets = ["tiny", "compact", "small", "balanced, routed", "fast", "balanced masked"]
    assert jobs == [f"new {preset}" for preset in presets]


def test_named_cores_come_in_full_and_alone():
    plan = full_plan(["ml-kem-1024"], seeds=0)
    assert [job.point.preset for job in plan] == [*catalog.find("ml-kem-1024").presets, "balanced"]
    assert {(job.point.core, job.seeds) for job in plan} == {("ml-kem-1024", 0)}


@pytest.mark.parametrize(("asked", "balanced", "fast"), [(0, 0, 0), (1, 3, 1), (5, 5, 5)])
def test_the_headline_clock_rate_is_a_median(asked, balanced, fast):
    seeds = {str(job): getattr(job, "seeds", None) for job in full_plan(["ml-kem-768"], asked)}
    suffix = ", routed" * bool(asked)
    assert seeds[f"ml-kem-768 balanced{suffix}"] == balanced
    assert seeds[f"ml-kem-768 fast{suffix}"] == fast


def test_a_failure_is_reported_as_text_and_the_rest_is_kept(pqhdl, monkeypatch, tmp_path):
    message = "<script>x</script> | *a* [b](c) ${d} {e} &amp;"

    def measure(job):
        if job.point.core == "ml-kem-768":
            raise RuntimeError(message)
        return made_up_row(job)

    Pretend(measure).replace(monkeypatch, "report")
    status, out, _ = pqhdl(*QUICK, "--update-baseline")
    assert (status, message in out, (tmp_path / "base.json").exists()) == (1, True, False)
    page = Page((tmp_path / "out/report.html").read_text(encoding="utf-8"))
    assert message in page.words
    assert "script" not in page.tags
    assert len(json.loads((tmp_path / "out/report.json").read_text())["rows"]) == 1


@pytest.fixture
def baseline(pqhdl, monkeypatch, tmp_path):
    """Its ML-KEM row has 5,800 LUT and 10 BRAM, and takes 19,250 cycles."""
    Pretend().replace(monkeypatch, "report")
    assert pqhdl(*QUICK, "--update-baseline")[0] == 0
    return tmp_path / "base.json"


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({}, None),
        ({"lut": 5632, "ff": 9999}, None),
        ({"lut": 5631}, "LUT grew by over 3%, from 5,631 to 5,800"),
        ({"bram": 9.5}, "BRAM grew"),
        ({"dsp": 0}, "DSP grew"),
        (
            {"cycles": {"keygen": 19251, "encaps": 19250, "decaps": 19249}},
            "decaps grew from 19,249",
        ),
        ({"cycles": {"keygen": 19250, "encaps": 19250}}, "the baseline has no cycles for decaps"),
        ({"interval": {"encaps": 19299}}, "the interval of encaps grew from 19,299 to 19,300"),
        ({"masked": True}, "the baseline has no such row"),
        ({"options": {"lanes": 8}}, "the baseline has no such row"),
    ],
)
def test_the_gate(pqhdl, baseline, change, complaint):
    stored = json.loads(baseline.read_text())
    stored["rows"][1] |= change
    baseline.write_text(json.dumps(stored), encoding="utf-16")
    status, out, _ = pqhdl(*QUICK)
    assert (status, out.count("FAILED")) == (bool(complaint),) * 2
    assert (f"FAILED ml-kem-768 balanced: {complaint}" if complaint else "Passed") in out


def test_figures_that_were_stored_without_intervals_still_open(pqhdl, baseline):
    stored = json.loads(Path("out/report.json").read_text())
    for row in stored["rows"]:
        del row["interval"]
    baseline.write_text(json.dumps(stored))
    assert pqhdl(*QUICK, "--reuse", baseline)[0] == 0
    assert "| ml-kem-768 | balanced | 19,250 / 19,250 / 19,250 | 5,800 |" in markdown(stored)


@pytest.mark.parametrize(("interval", "verdict"), [(21_175, "met   "), (21_176, "MISSED")])
def test_the_target_for_the_wipe(baseline, interval, verdict):
    stored = json.loads(baseline.read_text())
    stored["rows"][1]["interval"]["encaps"] = interval
    baseline.write_text(json.dumps(stored))
    command = [sys.executable, "-m", "pqhdl.figures.targets", baseline]
    lines = subprocess.run(command, capture_output=True, text=True, check=False).stdout.splitlines()
    assert f"{verdict} ml-kem-768 balanced: interval.encaps {interval:,} (21,175)" in lines


def test_an_earlier_report_serves_as_a_baseline(pqhdl, baseline):
    assert pqhdl("report", "--quick", "--baseline", "out/report.json", "-o", "next")[0] == 0


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"rows"', '"rows', "is not JSON"),
        ('"rows"', '"lines"', "has no rows"),
        ('"format_version": 1', '"format_version": 2', "format_version 2; this pqhdl reads 1"),
        ("5800", '"5800"', "row 2 of the baseline base.json lacks a valid 'lut'"),
        ("5800", "NaN", "lacks a valid 'lut'"),
        ("19250", "null", "lacks a valid 'cycles'"),
        ("19300", "null", "lacks a valid 'interval'"),
    ],
)
def test_a_damaged_baseline_is_refused_before_any_work(pqhdl, baseline, old, new, message):
    baseline.write_text(baseline.read_text().replace(old, new))
    status, out, errors = pqhdl("report", "--quick", "--baseline", "base.json", "-o", "next")
    assert (status, out, message in errors) == (2, "", True)
    assert not (baseline.parent / "next").exists()


def test_the_committed_baseline_covers_the_quick_report():
    assert [row["core"] for row in read_baseline(COMMITTED)] == [j.point.core for j in quick_plan()]


def test_every_peer_has_a_source_and_a_basis():
    peers = peers_of(catalog.names())
    assert len(peers) > 10
    for peer in peers:
        assert peer["source"]
        assert {peer[part]["basis"] for part in peer.keys() & {"area", "speed"}} <= {
            "measured",
            "stated",
        }


def test_the_papers_rates_come_to_its_multiplications():
    """So a figure that was copied wrongly would show."""
    for row in paper_rows():
        speed = {"mhz": row["mhz"], "per_second": {"op": row["per_second"]}}
        floor = catalog.find(row["core"]).floor({"lanes": row["lanes"]})[row["operation"]]
        assert cycles_of(speed)["op"] == pytest.approx(floor, rel=0.04), row


def test_carried_rows_say_where_they_come_from(pqhdl, monkeypatch, tmp_path):
    Pretend().replace(monkeypatch, "report")
    earlier = published() | {"commit": "a" * 40}
    for row in earlier["rows"]:
        row.pop("carried_from", None)
    (tmp_path / "earlier.json").write_text(json.dumps(earlier))
    _, out, _ = pqhdl("report", "hila5", "--no-route", "--carry", "earlier.json", "--json")
    rows = json.loads(out)["rows"]
    assert len(rows) == len(earlier["rows"])
    for row, old in zip(rows, earlier["rows"], strict=True):
        assert (row == {"carried_from": "a" * 40} | old) == (row["core"] != "hila5")
        assert ("carried_from" in row) == (row["core"] != "hila5")
    page = (tmp_path / "build/report/report.md").read_text(encoding="utf-8")
    assert "aaaaaaaaaa" in page
    assert "| saber † |" in page
    assert not re.search(r"\| (saber|hila5 †) \|", page)


def test_a_report_to_carry_must_be_whole(pqhdl, tmp_path):
    earlier = published()
    del earlier["rows"][0]["cycles"]
    (tmp_path / "earlier.json").write_text(json.dumps(earlier))
    status, _, error = pqhdl("report", "--quick", "--carry", "earlier.json")
    assert status == 2
    assert "earlier.json is not whole" in error
