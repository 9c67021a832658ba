import json
import sys

import pytest

from pqhdl.platforms import routing, tools

#: As nextpnr, whose static placer never ends with fewer than three RAMs.
ENDLESS = """
import sys, time
rams = open("top.json").read().count("DP16KD")
time.sleep(0.2)
with open("log.txt", "w") as log:
    print(*sys.argv[1:], "with", rams, file=log, flush=True)
    while "static" in sys.argv and rams < 3:
        print("Info: iter=1\\n" * 100, file=log, flush=True)
        time.sleep(0.01)
"""
COUNTER = """
module top(input clk, output o);
  reg [7:0] n; assign o = n[7];
  always @(posedge clk) n <= n + 1;
endmodule
"""


@pytest.mark.parametrize(
    ("own", "spare", "last_attempt"),
    [
        (3, 5, "static with 3"),
        (1, 5, "static with 6"),
        (1, 1, "heap with 1"),
        (1, 0, "heap with 1"),
    ],
)
def test_a_placer_that_never_ends_gets_idle_rams_and_then_makes_way(
    tmp_path, monkeypatch, own, spare, last_attempt
):
    monkeypatch.setattr(tools, "SECONDS_BETWEEN_REPORTS", 0.05)
    monkeypatch.setattr(tools, "machine_code", lambda *_: tmp_path)
    monkeypatch.setattr(tools, "_launch", lambda *_: [sys.executable, "-c", ENDLESS])
    top = {"attributes": {"top": 1}, "cells": {f"ram{n}": {"type": "DP16KD"} for n in range(own)}}
    (tmp_path / "top.json").write_text(json.dumps({"modules": {"top": top}}))
    routing._place(routing.ECP5_85F, "Placing", ["static"], tmp_path, spare)
    assert (tmp_path / "log.txt").read_text() == last_attempt + "\n"


@pytest.mark.long
@pytest.mark.parametrize(("steps", "gives_way"), [(routing._MOST_STEPS, False), (1, True)])
def test_nextpnrs_own_steps_are_counted(tmp_path, empty_cache, monkeypatch, steps, gives_way):
    monkeypatch.setattr(routing, "_MOST_STEPS", steps)
    (tmp_path / "top.v").write_text(COUNTER)
    tools.yosys("Synthesizing", "read_verilog top.v; synth_ecp5 -json top.json", tmp_path)
    area = {"lut": 8, "dsp": 0, "bram": 0}
    routed = routing.route(tmp_path / "top.json", routing.ECP5_85F, 1, area=area)
    assert ("HeAP Placer Time" in (routed.folder / "log.txt").read_text()) == gives_way
