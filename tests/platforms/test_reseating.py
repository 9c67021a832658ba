import json
import re

import pytest

from pqhdl.platforms import tools
from pqhdl.platforms.reseating import reseat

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


def cell(kind, x, inputs, outputs, site=None):
    directions = dict.fromkeys(inputs, "input") | dict.fromkeys(outputs, "output")
    return {
        "type": kind,
        "parameters": {},
        "attributes": {"NEXTPNR_BEL": f"X{x}/Y10/{site or kind}"},
        "port_directions": directions,
        "connections": {port: [net] for port, net in (inputs | outputs).items()},
    }


def flop(x, data, output, **controls):
    inputs = {"M": data, "CLK": 2, "LSR": 3, **controls}
    return cell("TRELLIS_FF", x, inputs, {"Q": output}, "SLICEA.FF0")


def reseated(cells, folder, sites=(), columns=()):
    placed = folder / "placed.json"
    top = {"cells": cells, "netnames": {"last": {"bits": [99]}}}
    placed.write_text(json.dumps({"modules": {"top": top}}))
    reseat(placed, [f"X{x}/Y10/MULT18X18D" for x in sites], [(x, 10) for x in columns])
    return json.loads(placed.read_text())["modules"]["top"]["cells"]


def test_the_farthest_multiplier_gets_the_nearest_site(tmp_path):
    cells = {"$PACKER_GND": cell("LUT", 120, {}, {"F": 1})}
    for name, x, logic, net in (("near", 30, 2, 10), ("far", 90, 3, 20), ("home", 60, 60, 30)):
        cells[name] = cell("MULT18X18D", x, {"A0": net, "B0": 1}, {"P0": net + 1})
        cells[f"{name} factor"] = cell("FF", logic, {}, {"Q": net})
        cells[f"{name} product"] = cell("FF", logic, {"M": net + 1}, {})
    after = reseated(cells, tmp_path, sites=(2, 9, 30, 60, 61, 90))
    sites = {name: after[name]["attributes"]["NEXTPNR_BEL"].split("/")[0] for name in cells}
    assert [sites[name] for name in ("far", "near", "home")] == ["X2", "X9", "X60"]


def test_registers_with_time_to_spare_come_to_a_far_multiplier_in_a_tile_that_suits_them(tmp_path):
    cells = {
        "far": cell("MULT18X18D", 40, {"A0": 11, "A1": 21, "B0": 31, "B1": 41}, {}),
        **{f"before {net}": flop(0, 9, net) for net in (10, 20, 30)},
        "only": flop(0, 10, 11),
        "shared": flop(0, 20, 21),
        "enabled": flop(0, 30, 31, CE=5),
        "after logic": flop(0, 40, 41),
        "reader": flop(37, 21, 61),
        "other reset": flop(39, 50, 51, LSR=4),
        "multiplexer": cell("TRELLIS_COMB", 38, {"M": 51}, {}),
    }
    after = reseated(cells, tmp_path, columns=range(40))
    drivers = {c["connections"]["Q"][0]: c for c in after.values() if "Q" in c["connections"]}
    factors = [drivers[net] for (net,) in after["far"]["connections"].values()]
    copies = [(c["attributes"]["NEXTPNR_BEL"], c["connections"]["M"]) for c in factors[:2]]
    assert copies == [("X37/Y10/SLICEA.FF1", [10]), ("X37/Y10/SLICEB.FF0", [20])]
    assert factors[2:] == [cells["enabled"], cells["after logic"]]
    assert cells.keys() - after.keys() == {"only"}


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
    reseat(tmp_path / "placed.json", [], [])
    assert settings("placed.json", "--no-pack", "--no-place") == at_once
