"""The export for PROLEAD. Set PQHDL_PROLEAD to that program, of version 2.0, to run it too."""

import json
import os
import re
import subprocess

import numpy as np
import pytest

from pqhdl.hdl import catalog
from pqhdl.hdl.masking import gadgets
from pqhdl.sim.leakage.prolead import prolead_files
from support.masking import summed_too_soon

LANES = 64


def run_netlist(text, secrets, cycles):
    """The result's bits, by lane, of a netlist whose secret stays and whose controls are high."""
    cells = [
        (kind, dict(re.findall(r"\.(\w+)\(([^)]+)\)", pins)))
        for kind, pins in re.findall(r"^(GATE|FLIPFLOP) \w+ \((.*)\);", text, re.M)
    ]
    gates = {pins["Y"]: [pins[p] for p in "ABCD"] for kind, pins in cells if kind == "GATE"}
    registers = {pins["Q"]: pins["D"] for kind, pins in cells if kind == "FLIPFLOP"}
    generator, state = np.random.default_rng(0), dict.fromkeys(registers, np.zeros(LANES, int))

    def value(net):
        if net not in known:
            if net in gates:
                a, b, c, d = map(value, gates[net])
                known[net] = (a ^ b) & c ^ d
            elif net.startswith("secret"):
                known[net] = secrets >> int(net[7:-1]) & 1
            elif net.startswith(("draw", "random")):
                known[net] = generator.integers(2, size=LANES)
            else:
                known[net] = np.full(LANES, int(net != "1'b0"))
        return known[net]

    for _ in range(cycles):
        known = dict(state)
        state = {held: value(given) for held, given in registers.items()}
    return np.array([value(net) for net in gates if net.startswith("result")]).T


@pytest.mark.parametrize("shares", [2, 3])
def test_the_exported_netlist_converts_secrets_that_it_has_dealt(shares):
    design = catalog.design("masked-to-boolean", q=13, shares=shares)
    secrets = np.arange(LANES) % 16
    bits = run_netlist(prolead_files(design, 200, "ice40")["design.v"], secrets, 40)
    words = bits.reshape(LANES, shares, 4) @ (1 << np.arange(4))
    assert (np.bitwise_xor.reduce(words, axis=1) == secrets % 13).all()
    assert all(len(set(share[secrets == 0])) > 1 for share in words.T)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["masked-and", "--export", "silver", "out"], "the tool to export for"),
        (["masked-and", "--export", "prolead", "out", "--masks-off"], "--export takes only"),
        (["masked-and", "--export", "prolead", "out", "--traces", 0], "traces"),
        (["ml-kem-512", "--masked", "--export", "prolead", "out"], "give a block"),
    ],
)
def test_refusals(pqhdl, tmp_path, arguments, message):
    status, _, error = pqhdl("leakage", *arguments)
    assert (status, message in error, (tmp_path / "out").exists()) == (2, True, False)


def test_an_edited_configuration_is_kept(pqhdl, tmp_path):
    command = ("leakage", "masked-and", "--target", "ice40", "--export", "prolead", "out")
    assert len(json.loads(pqhdl(*command, "--json")[1])["files"]) == 3
    (mine := tmp_path / "out/config.set").write_text("mine")
    assert (pqhdl(*command)[0], mine.read_text()) == (2, "mine")


@pytest.mark.skipif("PQHDL_PROLEAD" not in os.environ, reason="it needs PQHDL_PROLEAD")
@pytest.mark.parametrize("broken", [False, True])
def test_prolead_passes_a_gadget_and_fails_one_that_glitches(pqhdl, monkeypatch, tmp_path, broken):
    if broken:
        monkeypatch.setattr(gadgets, "hpc3_and", summed_too_soon)
    export = ("--export", "prolead", "out", "--traces", 12_800, "--json")
    command = json.loads(pqhdl("leakage", "masked-adder", "--set", "bits=3", *export)[1])["command"]
    command = [os.environ["PQHDL_PROLEAD"], *command.split()[1:]]
    log = subprocess.run(command, cwd=tmp_path / "out", capture_output=True, text=True, check=True)
    assert re.findall("OKAY|LEAKAGE", log.stdout)[-1] == ("LEAKAGE" if broken else "OKAY")
