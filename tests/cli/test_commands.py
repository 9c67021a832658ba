import json

import pytest

from pqhdl.hdl import catalog
from pqhdl.sim.kat.digests import DIGESTS
from pqhdl.sim.kat.records import Record, model_record
from support.cores import every_design, flip
from support.published import published
from support.vectors import answer_files

CORE = "frodokem-640-shake"


def test_the_list_fits_one_screen(pqhdl):
    status, out, _ = pqhdl("list")
    lines = out.splitlines()
    assert (status, len(lines) <= 24, max(map(len, lines)) <= 100) == (0, True, True)
    families = [line.split()[:2] for line in lines if line.startswith("  ")]
    assert families[:3] == [[name, "standard"] for name in ("ml-kem", "ml-dsa", "sha3")]
    assert [standing for _, standing in families] == ["standard"] * 4 + ["withdrawn"] * 5
    shown = "".join(pqhdl("list", family)[1] for family, _ in families)
    assert all(f"{name} " in shown for name in catalog.names())


def test_the_list_of_one_core(pqhdl):
    figures = published()
    row = next(r for r in figures["rows"] if (r["core"], r["preset"]) == ("ml-kem-768", "fast"))
    lines = [" ".join(line.split()) for line in pqhdl("list", "ML_KEM_768")[1].splitlines()]
    assert "fast lanes=8 butterflies=16 memories=bram keccaks=2 folds=1 datapath=parallel" in lines
    assert any(line.startswith("slots 0 to 32") for line in lines)
    assert any(f"{row['cycles']['decaps']:,} {row['lut']:,}" in line for line in lines)
    assert row in json.loads(pqhdl("list", "ml-kem-768", "--json")[1])["figures"]
    assert "Not measured yet" in pqhdl("list", "sha3+ml-kem-512")[1]


def test_list(pqhdl):
    status, out, _ = pqhdl("list", "cores")
    assert status == 0
    assert all("non-standard" in line for line in out.splitlines() if "-trivium " in line)
    lines = {line.split()[0]: line for line in out.splitlines()}
    assert all("withdrawn" in lines[name] for name in ("kyber-768", "saber", "newhope-512-cca"))
    cpa = {"newhope-512-cpa", "newhope-1024-cpa", "newhope-usenix", "hila5"}
    assert {name for name in catalog.names() if "only CPA-secure" in lines[name]} == cpa
    listing = json.loads(pqhdl("list", "--json")[1])
    entries = {entry["name"]: entry for entry in listing["cores"] + listing["blocks"]}
    assert {name for name, entry in entries.items() if entry["cpa_only"]} == cpa
    assert entries[CORE]["presets"]["fast"]["lanes"] == 128
    assert entries["ntt"]["options"]["q"] == {"min": 3, "max": 2**32 - 1}


def test_generate_treats_a_path_as_text(pqhdl, tmp_path):
    folder = tmp_path / "a b; $(touch x) 'é\""
    assert pqhdl("generate", "Trivium", "--set", "width=8", "-o", folder)[0] == 0
    assert json.loads((folder / "manifest.json").read_text())["options"] == {"width": 8}
    assert list(tmp_path.iterdir()) == [folder]


@pytest.mark.parametrize(
    ("settings", "layers", "root"),
    [("n=1024 q=12289 butterflies=4", 10, 7), ("q=8380417", 8, 1753), ("root=auto", 7, 17)],
)
def test_generate_records_what_it_chose(pqhdl, tmp_path, settings, layers, root):
    assert pqhdl("generate", "ntt", *(f"--set={s}" for s in settings.split()), "-o", ".")[0] == 0
    options = json.loads((tmp_path / "manifest.json").read_text())["options"]
    assert (options["layers"], options["root"], options["lanes"]) == (layers, root, 4)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "list,generate,sim,kat,synth"),
        ("build", "choose from"),
        ("generate ml-kem-76", "'ml-kem-76'; the nearest are ml-kem-768, ml-kem, ml-kem-512, and"),
        ("list kyber-769", "the nearest are kyber-768, "),
        ("generate ml-kem+saber", "saber joins no other scheme; any sets of ml-kem, ml-dsa and"),
        ("generate ml-kem+hila5", "the ring KEMs join only each other"),
        ("generate ml-kem+", "lacks a name beside a +"),
        ("generate ml-kem+sha3 --masked", "no masked version"),
        ("generate saber --set slots=1", "saber has no key slots"),
        (f"generate {CORE} --masked --set slots=1", f"{CORE}-masked has no key slots"),
        ("generate ml-dsa-44 --masked --ops verify", "choose from keygen, sign, sign_mu"),
        ("leakage ml-kem-512 --masked --operation sign", "choose from keygen, encaps, decaps"),
        ("leakage masked-and --operation decaps", "a building block"),
        ("generate masked-high-bits --set buckets=5", "one above a multiple of 10"),
        ("generate masked-norm --set bound=261889", "choose up to 261888"),
        ("generate masked-bounded-sampler --set bits=2", "needs bits of 3 or more"),
        ("generate ml-kem --set slots=33", "choose from 0 to 32"),
        ("generate ml-dsa --set slots=1 --ops verify", "an operation that uses a secret key"),
        ("generate ml-kem --set entropy=port --ops decaps", "an operation that takes coins"),
        ("bitstream ml-kem --set entropy=port --board ulx3s-85f", "has no random generator"),
        (f"generate {CORE} --preset tiny", "choose from small, balanced, fast"),
        (f"generate {CORE} --set lanes=3", "choose from 1, 2, 4, 8, 16, 32, 64, 128"),
        (f"generate {CORE} --set lanes", "NAME=VALUE"),
        (f"generate {CORE} --set name=x", "choose from lanes, multipliers, memories"),
        (f"generate {CORE} --ops decaps,sign", "choose from keygen, encaps, decaps"),
        ("generate ntt --masked", "no masked version"),
        (f"generate {CORE} --masked --ops keygen", "masked core cannot be 'keygen'"),
        ("generate ml-kem-512 --masked --preset tiny", "choose from small, balanced, fast"),
        ("generate masked-and --set shares=1", "choose from 2 to 8"),
        ("generate masked-compress --set d=12", "needs q above 4096"),
        ("generate masked-compress --set q=3330", "odd, or a power of two"),
        ("generate masked-binomial --set q=4", "needs q above 4"),
        (f"leakage {CORE}", "add --masked"),
        ("leakage keccak", "starts masked-"),
        ("leakage masked-and --scheduler=", "address is empty"),
        ("leakage masked-and --scheduler x --save t.npy", "a cluster keeps no traces"),
        ("leakage masked-and --scheduler x --exact", "leave out --scheduler"),
        ("report ntt", "building block"),
        ("report --quick ml-kem-512", "use --no-route"),
        ("report --quick --seeds 2", "route nothing"),
        ("report --seeds 0", "choose from 1 to 100"),
        ("report --quick --jobs 0", "choose from 1 to 1024"),
        ("report --update-baseline", "needs --quick, or --baseline"),
        ("report --baseline none.json", "cannot read the baseline none.json"),
        ("report --reuse none.json", "cannot read the report none.json"),
        ("report -o /dev/null", "not a folder"),
        (f"explore {CORE}", "--board, --max-lut, --max-dsp or --max-bram"),
        ("explore ntt --max-lut 9", "building block"),
        (f"explore {CORE} --board de10", "choose from ulx3s-85f"),
        (f"explore {CORE} --board icebreaker --target xc7", "leave out --target"),
        (f"explore {CORE} --board icebreaker --set memories=lut", "no LUT RAM"),
        (f"explore {CORE} --max-lut -1", "from 0 up"),
        (f"explore {CORE} --max-bram nan", "from 0 up"),
        (f"explore {CORE} --max-lut 9 --set lanes=4,5", "lanes cannot be 5"),
        (f"explore {CORE} --max-lut 9 --set width=4", "choose from lanes"),
        (f"explore {CORE} --max-lut 9 --ops sign", "choose from keygen"),
        (f"explore {CORE} --max-lut 9 --plot front.txt", "end its name with .png"),
        (f"leakage {CORE} --masked --traces 0", "choose from 200 to"),
        (f"leakage {CORE} --masked --target xc7", "only a block"),
        (f"leakage {CORE} --masked --exact", "takes a pipeline"),
        ("leakage masked-keccak --exact", "takes a pipeline"),
        ("leakage masked-and --exact --masks-off", "cannot go with"),
        ("leakage masked-and --jobs 0", "jobs cannot be 0"),
        ("leakage masked-and --plot t.txt", ".png, .svg, .pdf"),
        ("leakage masked-and --save t.csv", ".npy"),
        (f"generate {CORE} --lanes 8", "--set NAME=VALUE"),
        ("generate trivium --set width=0", "1 to 256"),
        ("generate ntt --set n=1000", "n cannot be 1000; choose from 8, 16"),
        ("generate ntt --set q=3327", "q must be an odd prime, but 3 divides 3327"),
        ("generate ntt --set q=4294967311", "choose from 3 to 4294967295"),
        ("generate ntt --set n=1024", "1024 must divide q - 1, or 2048 for a complete"),
        ("generate ntt --set layers=8", "order 512, but that does not divide q - 1 = 3328"),
        ("generate ntt --set layers=9", "n=256 has at most 8"),
        ("generate ntt --set root=18", "its power 128 must be -1; the smallest is 17"),
        ("generate ntt --set root=3346", "it must be below q"),
        ("generate ntt --set n=8", "butterflies cannot be 4: n=8 allows up to 2"),
        ("generate ntt --set q=auto", "q cannot be 'auto'"),
        ("generate ntt-multiply --set n=32", "lanes cannot be 4: n=32 allows up to 2"),
        ("generate ntt-multiply --set layers=4", "products need 5 or more"),
        ("generate modular --set q=4096", "2 divides 4096"),
        ("generate encoder --set d=13", "choose from 1 to 12"),
        ("generate ml-kem-512 --preset tiny --set lanes=2", "has just lanes=1 butterflies=1"),
        (f"generate {CORE} --bus pcie", "wishbone"),
        (f"generate {CORE} --prefix a;b", "a letter, then up to 31"),
        ("generate ntt --bus uart", "building block"),
        (f"bitstream {CORE}", "--board"),
        (f"bitstream {CORE} --board ulx4", "choose from ulx3s-85f"),
        ("bitstream ntt --board icebreaker", "building block"),
        (f"bitstream {CORE} --board icebreaker --mhz nan", "cannot give nan MHz; try 24"),
        (f"bitstream {CORE} --board ulx3s-85f --mhz 0", "cannot give 0 MHz; try 75"),
        (f"bitstream {CORE} --board ulx3s-85f --baud 0", "cannot give 0 baud"),
        (f"bitstream {CORE} --board icebreaker --baud 5300000", "to 2%"),
        (f"flash {CORE} --board arty-a7", "only Vivado"),
        (f"flash {CORE} --board ulx3s-85f --cable=--help", "no cable"),
        (f"selftest {CORE} --port missing", "cannot open the serial port missing"),
        (f"selftest {CORE} --port missing --records 0", "from 1 to 100"),
        (f"sim {CORE} --serve --profile", "cannot go with"),
        ("generate keccak --ops keygen", "building block"),
        ("sim keccak", "building block"),
        (f"sim {CORE} --engine verilator", "cxxrtl"),
        (f"sim {CORE} --vcd .", "not a plain file"),
        (f"sim {CORE} --vcd-signals *", "needs --vcd"),
        (f"kat {CORE} missing.rsp", "cannot read missing.rsp"),
        (f"kat {CORE} .", "cannot read"),
        (f"synth {CORE} --route", "choose from ecp5, ice40"),
        (f"synth {CORE} --seeds 3", "needs --route"),
        (f"synth {CORE} --target ice40 --set memories=lut", "no LUT RAM"),
    ],
)
def test_bad_usage_gets_one_line_before_any_work(pqhdl, tmp_path, arguments, message):
    status, out, err = pqhdl(*arguments.split())
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err
    assert list(tmp_path.iterdir()) == []


def test_sim(pqhdl):
    status, out, _ = pqhdl("sim", CORE, "--profile")
    assert status == 0
    assert "NIST's first known answer" in out
    assert "stalled" in out


def test_sim_fails_if_the_known_answer_is_not_met(pqhdl, monkeypatch):
    monkeypatch.setitem(DIGESTS, CORE, "0" * 64)
    status, out, _ = pqhdl("sim", CORE, "--json")
    report = json.loads(out)
    assert (status, report["passed"]) == (1, False)
    assert list(report["cycles"]) == ["keygen", "encaps", "decaps"]


def test_kat_names_the_record_and_the_byte(pqhdl, tmp_path):
    values = model_record(catalog.find(CORE), 1).values
    (tmp_path / "kat.rsp").write_text(Record(7, {**values, "ss": flip(values["ss"], 8 * 5)}).text())
    status, out, _ = pqhdl("kat", CORE, "kat.rsp")
    assert status == 1
    assert "line 6, record 7, decaps: ss differs at byte 5" in out
    assert "3 cases ran, 1 passed, 0 did not apply" in out


def test_kat_fails_when_no_case_ran(pqhdl, tmp_path):
    (tmp_path / "kat.rsp").write_text("# nothing\n")
    status, out, _ = pqhdl("kat", CORE, "kat.rsp")
    assert status == 1
    assert "0 cases ran" in out


@pytest.mark.parametrize(("name", "preset"), [d for d in every_design() if d.values[0] in DIGESTS])
def test_kat_passes_the_official_file(pqhdl, name, preset):
    status, out, _ = pqhdl("kat", name, *answer_files(name), "--preset", preset, "--json")
    report = json.loads(out)
    assert status == 0
    assert report["passed"] == report["ran"] >= 3
    # ACVP's files hold three sets and a case a record; a .rsp record has every operation.
    assert report["ran"] in (len(report["ops"]) * report["records"], report["records"] / 3)


def test_synth(pqhdl):
    status, out, _ = pqhdl("synth", "matrix-lanes", "--set", "lanes=4", "--json")
    report = json.loads(out)
    assert (status, report["dsp"], report["bram"], report["mhz"]) == (0, 4, 0, None)
