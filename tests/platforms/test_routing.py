import sys

import pytest

from pqhdl.platforms import routing, tools

#: As nextpnr, whose static placer never ends.
ENDLESS = """
import sys, time
with open("log.txt", "w") as log:
    print(*sys.argv[1:], file=log, flush=True)
    while "static" in sys.argv:
        print("Info: iter=1\\n" * 100, file=log, flush=True)
        time.sleep(0.01)
"""
COUNTER = """
module top(input clk, output o);
  reg [7:0] n; assign o = n[7];
  always @(posedge clk) n <= n + 1;
endmodule
"""


def test_a_placer_that_never_ends_makes_way_for_another(tmp_path, monkeypatch):
    monkeypatch.setattr(tools, "SECONDS_BETWEEN_REPORTS", 0.05)
    monkeypatch.setattr(tools, "machine_code", lambda *_: tmp_path)
    monkeypatch.setattr(tools, "_launch", lambda *_: [sys.executable, "-c", ENDLESS])
    (tmp_path / "log.txt").touch()
    routing._place(routing.ECP5_85F, "Placing", ["--placer", "static", "--seed", "3"], tmp_path)
    assert (tmp_path / "log.txt").read_text() == "--placer heap --seed 3\n"


@pytest.mark.long
@pytest.mark.parametrize(("steps", "gives_way"), [(routing._MOST_STEPS, False), (1, True)])
def test_nextpnrs_own_steps_are_counted(tmp_path, empty_cache, monkeypatch, steps, gives_way):
    monkeypatch.setattr(routing, "_MOST_STEPS", steps)
    (tmp_path / "top.v").write_text(COUNTER)
    tools.yosys("Synthesizing", "read_verilog top.v; synth_ecp5 -json top.json", tmp_path)
    routed = routing.route(tmp_path / "top.json", routing.ECP5_85F, 1, area={"lut": 8, "dsp": 0})
    assert ("HeAP Placer Time" in (routed.folder / "log.txt").read_text()) == gives_way
