import json
import re

import pytest

from pqhdl.platforms import tools
from pqhdl.platforms.reseating import reseat_multipliers

#: Some pins of its multiplier and its RAM are constants, which the packer ties off.
TIED = """
module top(input clk, input i, output reg o);
  reg [35:0] s, p; reg [15:0] q, ram[0:511];
  always @(posedge clk) begin
    s <= {s, i}; p <= s[11:0] * {1'b1, s[29:18]};
    if (s[33]) ram[s[8:0]] <= p;
    q <= ram[s[20:12]]; o <= ^q;
  end
endmodule
"""


def cell(kind, x, inputs, outputs):
    directions = dict.fromkeys(inputs, "input") | dict.fromkeys(outputs, "output")
    return {
        "type": kind,
        "attributes": {"NEXTPNR_BEL": f"X{x}/Y10/{kind}"},
        "port_directions": directions,
        "connections": {port: [net] for port, net in (inputs | outputs).items()},
    }


def test_the_farthest_multiplier_gets_the_nearest_site(tmp_path):
    cells = {"$PACKER_GND": cell("LUT", 120, {}, {"F": 1})}
    for name, x, logic, net in (("near", 30, 2, 10), ("far", 90, 3, 20), ("home", 60, 60, 30)):
        cells[name] = cell("MULT18X18D", x, {"A0": net, "B0": 1}, {"P0": net + 1})
        cells[f"{name} factor"] = cell("FF", logic, {}, {"Q": net})
        cells[f"{name} product"] = cell("FF", logic, {"M": net + 1}, {})
    placed = tmp_path / "placed.json"
    placed.write_text(json.dumps({"modules": {"top": {"cells": cells}}}))
    reseat_multipliers(placed, [f"X{x}/Y10/MULT18X18D" for x in (2, 9, 30, 60, 61, 90)])
    after = json.loads(placed.read_text())["modules"]["top"]["cells"]
    sites = {name: after[name]["attributes"]["NEXTPNR_BEL"].split("/")[0] for name in cells}
    assert [sites[name] for name in ("far", "near", "home")] == ["X2", "X9", "X60"]


@pytest.mark.long
def test_a_netlist_that_is_read_back_configures_the_same_chip(tmp_path):
    def nextpnr(netlist, *arguments):
        part = ["--25k", "--package", "CABGA381", "--placer", "static", "--seed", "1"]
        tools.yowasp("nextpnr-ecp5", "Routing", [*part, "--json", netlist, *arguments], tmp_path)

    def settings(netlist, *arguments):
        """All but the wires, and the order of each LUT's inputs."""
        nextpnr(netlist, "--textcfg", "routed", *arguments)
        return {
            (tile.split("\n")[0], line)
            for tile in (tmp_path / "routed").read_text().split("\n.")
            for line in re.findall(r"^(?:enum|word): (?!SLICE.\.(?:K.\.INIT|..MUX)).*", tile, re.M)
        }

    (tmp_path / "top.v").write_text(TIED)
    tools.yosys("Synthesizing", "read_verilog top.v; synth_ecp5 -json top.json", tmp_path)
    at_once = settings("top.json")
    nextpnr("top.json", "--no-route", "--write", "placed.json")
    assert settings("placed.json", "--no-pack", "--no-place") < at_once
    reseat_multipliers(tmp_path / "placed.json", [])
    assert settings("placed.json", "--no-pack", "--no-place") == at_once
