import json
import sys

import pytest

from pqhdl.platforms import routing, spacing, tools

#: As nextpnr, whose static placer never ends while 15% of the RAMs overlap.
ENDLESS = """
import sys, time
placer, stuck, sites = sys.argv[1], *map(int, sys.argv[2:])
rams = open("top.json").read().count("DP16KD")
time.sleep(0.2)
with open("log.txt", "w") as log:
    print(f"{placer} with {rams}\\nInfo: DP16KD: {rams}/ {sites} 1%", file=log, flush=True)
    while placer == "static" and stuck / rams >= 0.15:
        print(f"Info: overlap: FF=1.0%, RAM={stuck / rams:.1%}\\n" * 100, file=log, flush=True)
        time.sleep(0.01)
"""
COUNTER = """
module top(input clk, output o);
  reg [7:0] n; assign o = n[7];
  always @(posedge clk) n <= n + 1;
endmodule
"""


@pytest.mark.parametrize(
    ("stuck", "sites", "last_attempt"),
    [
        (4, 208, "static with 30"),
        (6, 208, "static with 60"),
        (6, 56, "static with 56"),
        (9, 56, "heap with 30"),
        (6, 30, "heap with 30"),
    ],
)
def test_a_placer_that_never_ends_gets_idle_rams_and_then_makes_way(
    tmp_path, monkeypatch, stuck, sites, last_attempt
):
    monkeypatch.setattr(tools, "SECONDS_BETWEEN_REPORTS", 0.05)
    monkeypatch.setattr(tools, "machine_code", lambda *_: tmp_path)
    monkeypatch.setattr(tools, "_launch", lambda *_: [sys.executable, "-c", ENDLESS])
    top = {"attributes": {"top": 1}, "cells": {f"ram{n}": {"type": "DP16KD"} for n in range(6)}}
    (tmp_path / "top.json").write_text(json.dumps({"modules": {"top": top}}))
    spacing.add_idle_rams(tmp_path / "top.json", 24)
    routing._place(routing.ECP5_85F, "Placing", ["static", str(stuck), str(sites)], tmp_path)
    assert (tmp_path / "log.txt").read_text().splitlines()[0] == last_attempt


@pytest.mark.long
@pytest.mark.parametrize(("steps", "gives_way"), [(routing._MOST_STEPS, False), (1, True)])
def test_nextpnrs_own_steps_are_counted(tmp_path, empty_cache, monkeypatch, steps, gives_way):
    monkeypatch.setattr(routing, "_MOST_STEPS", steps)
    (tmp_path / "top.v").write_text(COUNTER)
    tools.yosys("Synthesizing", "read_verilog top.v; synth_ecp5 -json top.json", tmp_path)
    area = {"lut": 8, "dsp": 0, "bram": 0}
    routed = routing.route(tmp_path / "top.json", routing.ECP5_85F, 1, area=area)
    assert ("HeAP Placer Time" in (routed.folder / "log.txt").read_text()) == gives_way
