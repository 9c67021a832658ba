"""The verbs, as a user runs them."""

import json
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from pqhdl.figures import bench_rows
from pqhdl.figures.bench import bench_plan, read_bench, reusing
from pqhdl.figures.page import markdown
from pqhdl.figures.plots import cycles_against_text
from pqhdl.hdl import InputError, catalog
from pqhdl.platforms.firmware.program import Firmware
from pqhdl.sim import ProtocolError
from pqhdl.sim.riscv import processors
from pqhdl.sim.riscv.image import build_image
from pqhdl.sim.riscv.workload import WrongResult
from pqhdl.sim.riscv.workloads import workloads
from support.cores import case
from support.firmware import Program, machine
from support.published import published
from support.tools import require, run

SMALL = ("bench", "SNEIK", "--cpu", "vexriscv", "--tier", "instructions", "--jobs", 1)


@pytest.mark.long
def test_rows_in_json_and_in_a_table(pqhdl):
    status, output, _ = pqhdl(*SMALL, "--json")
    found = {(row["operation"], row["tier"]): row for row in json.loads(output)["rows"]}
    plain, fast = found["permutation", "software"], found["permutation", "instructions"]
    assert (status, len(found), plain["scheme"], plain["standing"]) == (0, 10, "sneik", "withdrawn")
    # Eight rounds of 16 steps, each of four instructions or more.
    assert 8 * 16 * 4 < fast["cycles"] < plain["cycles"]
    assert fast["speed_up"] == round(plain["cycles"] / fast["cycles"], 2)
    assert plain["added_lut"] == 0 < fast["added_lut"] < fast["cpu_lut"]
    assert fast["code_bytes"] < plain["code_bytes"]
    assert 64 < found["hash", "software"]["stack_bytes"] < 1024

    status, output, _ = pqhdl(*SMALL, "--no-area")
    assert (status, "LUT" in output, f"{fast['cycles']:,}" in output) == (0, False, True)


@pytest.mark.long
def test_a_report_takes_the_rows_in_and_they_can_be_reused(pqhdl, monkeypatch):
    Path("bench.json").write_text(pqhdl(*SMALL, "--json")[1], encoding="utf-16")
    bench = read_bench(Path("bench.json"))
    page = markdown(published() | {"bench": bench})
    assert f"| sneik (withdrawn) | software | {bench['rows'][0]['cycles']:,} /" in page

    plan = bench_plan(["sneik"], ["vexriscv"], ["instructions"], area=True)
    monkeypatch.setattr(bench_rows, "cached_json", lambda *_: [{"measured": "again"}])
    bench["rows"][0]["cycles"] -= 1
    bench["rows"][5]["carried_from"] = "a" * 40
    edited, kept = (job()["rows"] for job in reusing(plan, bench))
    assert edited[0]["measured"] == "again"
    assert [row["cycles"] for row in kept] == [row["cycles"] for row in bench["rows"][5:]]


@pytest.mark.long
def test_an_aead_has_a_curve_and_a_cipher_stands_beside_the_slides(pqhdl):
    options = "--cpu", "vexriscv", "--tier", "instructions", "--no-area", "--jobs", 1, "--json"
    Path("bench.json").write_text(pqhdl("bench", "gift-cofb", "GIFTb-128", *options)[1])
    report = published() | {"bench": read_bench(Path("bench.json"))}
    rows = report["bench"]["rows"]
    found = {(row["tier"], row["operation"], row["message_bytes"]): row for row in rows}
    curve = [found["instructions", "encrypt", size]["cycles"] for size in (32, 64, 128, 256)]
    assert (len(found), curve) == (20, sorted(set(curve)))
    fast, plain = (found[tier, "encrypt", 64] for tier in ("instructions", "software"))
    assert fast["speed_up"] == round(plain["cycles"] / fast["cycles"], 2)
    two = found["software", "two_blocks", 32]
    assert f"/ {round(two['cycles'] / 32, 1)} | 73 / 73 |" in markdown(report)
    ((_, figure),) = cycles_against_text(report)
    assert list(figure.axes[1].lines[0].get_ydata()) == curve

    del rows[0]["message_bytes"]
    Path("bench.json").write_text(json.dumps(report["bench"]))
    with pytest.raises(InputError, match=r"row 1 .* 'message_bytes'"):
        read_bench(Path("bench.json"))


def test_a_wrong_answer_gives_no_cycles():
    program = Program("sneik", "software")
    work = next(workloads(program.firmware))
    with pytest.raises(WrongResult, match="permutation gave a wrong result"):
        replace(work, results=[bytes(64)]).run(program.machine, program.image)


@pytest.mark.parametrize("cpu", processors.PROCESSORS)
@pytest.mark.parametrize(
    ("body", "fault"),
    [
        ('__asm__ volatile(".insn r 0x2B, 0, 9, x0, x0, x0");', "trapped"),
        ("for (;;) (void)*p;", "did not return"),
        ("p[4] = 1;", "wrote outside"),
    ],
)
def test_the_machine_catches_a_faulty_program(cpu, body, fault):
    source = f"int pqhdl_init(void) {{ return 0; }} int f(volatile char *p) {{ {body} return 0; }}"
    image = build_image({"f.c": source}, ["f.c"], ["f"], processors.PROCESSORS[cpu])
    with pytest.raises(ProtocolError, match=fault):
        machine(cpu, None).call(image, "f", bytes(4), limit=1000)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("bench", "hila5"), "no firmware for 'hila5'; choose from ml-kem-512"),
        (("bench", "saber", "--tier", "instructions"), "choose from software, accelerated"),
        (("bench", "sneik", "--quick"), "--quick has its own"),
        (("leakage", "riscv-kyber-masked"), "give a masked core or block"),
        (("bench", "--cpu", "ibex"), "vexriscv"),
        (("bench", "--reuse", "absent.json"), "cannot read the bench"),
        (("report", "--quick", "--bench", "rows.json"), "row 1 of the bench"),
        (("generate", "saber", "--tier", "instructions"), "software, accelerated, masked, core"),
        (("generate", "saber", "--tier", "masked", "--bus", "uart"), "cfu, pcpi"),
        (("generate", "saber", "--tier", "core", "--bus", "cfu"), "wishbone"),
        (
            ("generate", "saber", "--tier", "software", "--set", "lanes=2"),
            "only with the tier core",
        ),
    ],
)
def test_bad_usage(pqhdl, arguments, words):
    Path("rows.json").write_text('{"format_version": 1, "rows": [{"cycles": 1}]}')
    status, output, errors = pqhdl(*arguments)
    assert (status, output, errors.count("\n")) == (2, "", 1)
    assert words in errors


def test_the_extra_is_named_when_it_is_missing(pqhdl, monkeypatch):
    monkeypatch.setitem(sys.modules, "pythondata_cpu_vexriscv", None)
    status, _, errors = pqhdl("bench", "--quick")
    assert (status, "[riscv]" in errors) == (2, True)


@pytest.mark.parametrize("tier", ["software", "instructions"])
def test_generated_firmware_compiles_as_it_lies(pqhdl, tmp_path, tier):
    assert (
        pqhdl(
            "generate", "Kyber768", "--tier", tier, "--bus", "pcpi", "--prefix", "my", "-o", "out"
        )[0]
        == 0
    )
    manifest = json.loads(Path("out/manifest.json").read_bytes())
    zig = sys.executable, "-m", "ziglang", "cc", "-target", "riscv32-freestanding-none", "-O2"
    run(
        *zig,
        "-mcpu=generic_rv32+m",
        "-c",
        f"out/{manifest['firmware']}",
        "-o",
        "kem.o",
        cwd=tmp_path,
    )
    hardware = Firmware.named("kyber-768", tier).hardware
    assert manifest["top"] == (hardware and "my_riscv_kyber")
    assert ("kyber_multiply" in manifest.get("instructions", {})) == bool(hardware)
    assert b"pqhdl_decaps" in Path("kem.o").read_bytes()


@pytest.mark.parametrize("bus", ["cfu", "pcpi"])
@pytest.mark.parametrize(
    "name", [case(e.name, quick=e.name == "riscv-kyber-90s") for e in catalog.EXTENSIONS]
)
def test_an_extension_passes_lint(pqhdl, tmp_path, name, bus):
    require("verilator")
    assert pqhdl("generate", name, "--bus", bus, "-o", ".")[0] == 0
    manifest = json.loads(Path("manifest.json").read_bytes())
    run(
        "verilator",
        "--lint-only",
        "--top-module",
        manifest["top"],
        *manifest["files"],
        cwd=tmp_path,
    )
    assert "pqrv_enable" in Path(manifest["c_header"]).read_text()
