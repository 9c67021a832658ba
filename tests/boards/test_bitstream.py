import json
import re
import sys
from pathlib import Path

import pytest
from amaranth import Signal

from pqhdl.hdl import catalog
from pqhdl.platforms import spacing, tools
from pqhdl.platforms.boards import bitstream
from pqhdl.platforms.boards.catalog import BOARDS, find_board
from pqhdl.platforms.boards.clocks import ecp5_pll, ice40_pll
from pqhdl.platforms.boards.loader import loader_command
from support.cores import case

TINY = ["ml-kem-512", "--preset", "tiny"]
#: What each family's configuration logic looks for at the start.
PREAMBLES = {".bin": bytes.fromhex("7eaa997e"), ".bit": bytes.fromhex("ffffbdb3")}


@pytest.mark.long
@pytest.mark.parametrize(
    "board", [case(b.name, quick=b.name == "icebreaker") for b in BOARDS if b.loader]
)
def test_builds_without_a_programmer(pqhdl, monkeypatch, board):
    monkeypatch.setenv("OPENFPGALOADER", "no such program")
    status, out, _ = pqhdl("bitstream", *TINY, "--board", board, "-o", "a b", "--json")
    report = json.loads(out)
    assert status == 0
    (path,) = Path("a b").glob("[!.]*")
    assert str(path) == report["bitstream"]
    assert PREAMBLES[path.suffix] in path.read_bytes()[:100]
    assert report["mhz"] >= report["clock_mhz"] == find_board(board).mhz


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        case(
            [*TINY, "--mhz", "96"],
            r"needs 96 MHz and reaches \d\d\.\d; try --mhz \d\d",
            quick=False,
        ),
        case(
            ["ml-kem-512", "--preset", "small"],
            r"needs [\d,]+ logic cells and the part has 5,280.*--preset compact, or --preset tiny",
            quick=False,
        ),
    ],
    ids=["timing", "area"],
)
def test_a_failed_build_says_why_and_leaves_nothing(pqhdl, tmp_path, arguments, message):
    status, out, err = pqhdl("bitstream", *arguments, "--board", "icebreaker")
    assert (status, out, list(tmp_path.iterdir())) == (1, "", [])
    assert re.search(message, err.splitlines()[-1])


def test_arty_gets_vivados_files(pqhdl):
    status, out, _ = pqhdl("bitstream", *TINY, "--board", "Arty_A7", "-o", ".")
    assert (status, "untried" in out) == (0, True)
    files = {path.suffix: path.read_text() for path in Path().glob("ml-kem*")}
    assert files.keys() == {".tcl", ".xdc", ".v"}
    assert "-top pqhdl_ml_kem_512_board -part xc7a35ticsg324-1L" in files[".tcl"]
    ports = re.findall(r"put \w+ (\w+)", files[".v"].split("_board (")[1].split(");")[0])
    placed = dict(re.findall(r"PACKAGE_PIN (\w+) \[get_ports (\w+)\]", files[".xdc"]))
    assert sorted(placed.values()) == sorted(ports)
    # From Digilent's reference manual.
    assert {"E3": "oscillator", "A9": "uart_rx", "D10": "uart_tx"}.items() <= placed.items()


def test_no_pin_has_two_uses():
    for board in BOARDS:
        places = [pin.place for pin in board.pins().values()]
        assert len(set(places)) == len(places) >= 3


def test_a_ulx3s_holds_its_esp32s_gpio0_high():
    """It is L2 in the board's ulx3s_v20.lpf, and F1 in ulx3s_v316.lpf."""
    design, board = catalog.design("ml-kem-512", preset="tiny"), find_board("ulx3s-25f")
    job = bitstream._prepare(design, board, board.mhz, 115_200)
    assert 'LOCATE COMP "wifi_gpio0" SITE "L2";' in job.constraints
    assert "assign wifi_gpio0 = 1'b1;" in job.verilog.text
    assert re.search(r'SITE "F1";\nIOBUF PORT "wifi_en" .*PULLMODE=UP', job.constraints)
    assert "input wire wifi_en" in job.verilog.text


def dividers(pll, *names):
    instance = pll.instance(Signal(), Signal(), Signal())
    return [instance.parameters[name] for name in names]


@pytest.mark.parametrize(("source", "mhz"), [(25, 75), (100, 100), (25, 50)])
def test_ecp5_dividers_are_those_of_ecppll(tmp_path, source, mhz):
    arguments = ["-i", str(source), "-o", str(mhz)]
    log = tools.yowasp("nextpnr-ecp5", "", arguments, tmp_path, program="ecppll")
    expected = [int(n) for n in re.findall(r"divisor: (\d+)", log)]
    assert dividers(ecp5_pll(source, mhz), "CLKI_DIV", "CLKFB_DIV", "CLKOP_DIV") == expected


@pytest.mark.parametrize("mhz", [18, 24, 30])
def test_ice40_dividers_are_those_of_icepll(tmp_path, mhz):
    names = ("DIVR", "DIVF", "DIVQ", "FILTER_RANGE")
    log = tools.yowasp(
        "nextpnr-ice40", "", ["-i", "12", "-o", str(mhz)], tmp_path, program="icepll"
    )
    expected = [int(re.search(rf"{name}: +(\d+)", log)[1]) for name in names]
    assert dividers(ice40_pll(12, mhz), *names) == expected


@pytest.fixture
def programmer(tmp_path, monkeypatch):
    """A stand-in for openFPGALoader, which notes its arguments and fails for one cable."""
    script, notes = tmp_path / "loader", tmp_path / "notes.json"
    script.write_text(
        f"#!{sys.executable}\nimport json, os, sys\n"
        "if 'unplugged' in sys.argv: sys.exit('Error: no cable found')\n"
        f"json.dump([*sys.argv[1:], os.path.isfile(sys.argv[-1])], open({str(notes)!r}, 'w'))\n"
    )
    script.chmod(0o755)
    monkeypatch.setenv("OPENFPGALOADER", str(script))
    return lambda: json.loads(notes.read_text())


@pytest.mark.parametrize(
    ("arguments", "given"),
    [
        case("--board icebreaker", "-b ice40_generic --write-flash", quick=True),
        case("--board ulx3s-25f", "-b ulx3s --write-sram", quick=False),
        case(
            "--board ulx3s-25f --write-flash --cable x", "-b ulx3s -c x --write-flash", quick=False
        ),
        case("--board icebreaker --cable x", "-b ice40_generic -c x --write-flash", quick=True),
    ],
)
def test_flash(pqhdl, programmer, arguments, given):
    assert pqhdl("flash", *TINY, *arguments.split())[0] == 0
    *flags, _, exists = programmer()
    assert (flags, exists) == (given.split(), True)


@pytest.mark.parametrize(
    ("board", "flags"),
    [
        ("ecpix-5", "-b ecpix5"),
        ("ecpix5_r03", "-b ecpix5_r03"),
        ("ecpix-5-r03-45f", "-b ecpix5_r03"),
        ("colorlight-5a-75b", "-b colorlight -c ft232"),
    ],
)
def test_boards_have_the_names_in_openfpgaloaders_table(programmer, board, flags):
    assert loader_command(find_board(board), write_flash=False)[1:-1] == flags.split()


def test_flash_passes_on_the_programmers_error(pqhdl, programmer):
    status, _, err = pqhdl("flash", *TINY, "--board", "icebreaker", "--cable", "unplugged")
    assert (status, "no cable found" in err) == (1, True)


def test_flash_says_what_to_install_before_it_builds(pqhdl, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENFPGALOADER", "no such program")
    status, _, err = pqhdl("flash", "ml-kem-768", "--board", "ulx3s-85f")
    assert (status, err.count("\n"), list(tmp_path.iterdir())) == (2, 1, [])
    assert "apt install openfpgaloader" in err


def test_only_a_large_design_on_a_large_part_is_spread():
    chosen = spacing.spacing_for("LFE5U-85F", 30_000, 128)
    assert len(set(chosen.spacers)) == pytest.approx(83_640 / 4, rel=0.1)
    assert len(set(chosen.multipliers)) == 128
    assert chosen == spacing.spacing_for("LFE5UM5G-85F", 30_000, 128)
    for part, luts in (("LFE5U-85F", 17_000), ("LFE5U-85F", 57_000), ("LFE5U-45F", 30_000)):
        assert not spacing.spacing_for(part, luts, 12)


def spaced(tmp_path, cells, luts, multipliers):
    netlist, ports = tmp_path / "top.json", {"led": {"bits": [2]}}
    top = {"attributes": {"top": 1}, "cells": cells, "ports": ports, "netnames": {}}
    netlist.write_text(json.dumps({"modules": {"a": top}}))
    spacing.spacing_for("LFE5U-85F", luts, multipliers).apply(netlist)
    return json.loads(netlist.read_text())["modules"]["a"]["cells"]


def multiplier(**connections):
    return {"type": "MULT18X18D", "attributes": {}, "connections": connections}


def flop(source, net, reset="0"):
    connections = {"DI": [source], "Q": [net], "LSR": [reset]}
    return {"type": "TRELLIS_FF", "attributes": {}, "connections": connections}


def test_multipliers_across_the_chip_get_registers_of_their_own(tmp_path):
    cells = {"led": flop(3, 2), "early": flop(3, 4), "shared": flop(4, 5), "reset": flop(4, 6, 3)}
    for n in range(128):
        cells[f"m{n:03}"] = multiplier(A0=[5], A1=[5], B0=[6], P0=[1000 + n])
        cells[f"product{n}"] = flop(1000 + n, 2000 + n)
    cells["sum"] = {"type": "LUT4", "connections": {"A": list(range(2000, 2128))}}
    after = spaced(tmp_path, cells, 10_000, 128)
    assert cells.keys() - after.keys() == {"shared"}

    drivers = {c["connections"]["Q"][0]: c for c in after.values() if "Q" in c["connections"]}
    seats = set()
    for n in range(128):
        own, ports = after[f"m{n:03}"], after[f"m{n:03}"]["connections"]
        factor = drivers[ports["A0"][0]]
        assert (factor["connections"]["DI"], ports["A1"], ports["B0"]) == ([4], ports["A0"], [6])
        for register in (factor, after[f"product{n}"]):
            seats.add(site := register["attributes"]["BEL"])
            here, there = (re.findall(r"\d+", s)[:2] for s in (site, own["attributes"]["BEL"]))
            assert all(abs(int(a) - int(b)) <= 1 for a, b in zip(here, there, strict=True))
    assert len(seats) == 256


def sites_given(tmp_path, cells, luts):
    after = spaced(tmp_path, cells, luts, len(cells))
    return [after[name]["attributes"].get("BEL") for name in cells]


@pytest.mark.parametrize(("count", "placed"), [(23, 0), (60, 60), (65, 65), (156, 156)])
def test_many_multipliers_get_a_site_each(tmp_path, count, placed):
    cells = {f"m{n}": multiplier() for n in range(count)}
    assert len(set(sites_given(tmp_path, cells, 30_000)) - {None}) == placed


def test_multipliers_that_share_a_factor_are_gathered_side_by_side(tmp_path):
    cells = {f"m{n}": multiplier(A0=[n % 4]) for n in range(32)}
    places = [re.findall(r"\d+", site)[:2] for site in sites_given(tmp_path, cells, 11_000)]
    for factor in range(4):
        columns, rows = zip(*places[factor::4], strict=True)
        assert len(set(rows)) == 1
        assert max(map(int, columns)) - min(map(int, columns)) < 20


def test_a_large_design_keeps_each_wide_product_in_one_row(tmp_path):
    cells = {f"m{n:02}": multiplier() for n in range(60)}
    rows = [site.split("/")[1] for site in sites_given(tmp_path, cells, 36_000)]
    assert rows == ["Y34"] * 32 + ["Y58"] * 28


@pytest.mark.exhaustive
def test_spacers_are_not_counted(pqhdl, monkeypatch):
    command = ("bitstream", *TINY, "--board", "ulx3s-85f", "--mhz", 50, "--json")
    packed = json.loads(pqhdl(*command)[1])
    monkeypatch.setattr(spacing, "_SPREAD", range(10_000))
    spread = json.loads(pqhdl(*command)[1])
    assert (spread["used"], spread["mhz"] == packed["mhz"]) == (packed["used"], False)
