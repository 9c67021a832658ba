"""A row that has a bus's area has that bus's time."""

from contextlib import closing

import pytest

from pqhdl.figures import rows
from pqhdl.figures.bus_master import BusMaster, BusMeter
from pqhdl.figures.serial_line import line_bytes
from pqhdl.hdl import catalog
from pqhdl.hdl.bus.pins import Pins
from pqhdl.platforms.points import Point
from pqhdl.platforms.verilog import convert
from pqhdl.sim.engines.compiled import VerilogLink
from pqhdl.sim.host import Host, command_packet
from pqhdl.sim.serial import framing
from pqhdl.sim.serial.server import SimulatedBoard
from support.cores import case, toy_design, toy_model

#: The cycles of one access: for the address, and for the answer. AXI's is taken a cycle later.
ACCESS_CYCLES = {"axi-lite": 3, "wishbone": 2, "apb": 2}


@pytest.mark.parametrize("bus", [case(bus, quick=bus == "axi-lite") for bus in ACCESS_CYCLES])
def test_the_master_gets_the_answer_in_the_time_of_its_accesses(bus):
    design, coins = toy_design("frodokem-640-trivium", ["keygen"], lanes=8), bytes(range(64))
    with closing(VerilogLink(convert(Pins(BusMaster(design, bus)), "top"))) as link:
        host = Host(BusMeter(link, design.operations), design.operations)
        for _ in range(2):
            public_key, secret_key = host.keygen(coins)
            assert (public_key, secret_key) == toy_model("frodokem-640-trivium").keygen(coins)
        # The secret key begins with what is ready in RAM, so only the master paces that part.
        words, given = len(public_key) // 4, link.given[-len(secret_key) // 4 :]
        reading = given[words - 1][0] - given[0][0]
    assert 1 <= reading / (words - 1) / ACCESS_CYCLES[bus] < 1.1
    assert host.cycles["keygen"] > ACCESS_CYCLES[bus] * len(coins + public_key + secret_key) // 4


@pytest.fixture
def no_synthesis(monkeypatch):
    monkeypatch.setattr(rows, "synthesize", lambda *_, **__: dict.fromkeys(rows.AREA, 1))


def test_a_row_is_timed_on_its_own_bus(no_synthesis, monkeypatch):
    def counts(design, bus="axis"):
        return {key: {"keygen": ACCESS_CYCLES.get(bus, 1)} for key in ("cycles", "interval")}

    monkeypatch.setattr(rows, "core_cycles", counts)
    point = Point.named("ml-kem-512", preset="tiny", ops=["keygen"])
    assert rows.Measure(point, bus="axi-lite")()["cycles"] == {"keygen": 3}


@pytest.mark.exhaustive
def test_a_row_on_a_register_bus_has_the_time_of_its_words(no_synthesis):
    point = Point.named("ml-kem-768")
    bare, on_bus = (rows.Measure(point, bus=bus)() for bus in ("axis", "axi-lite"))
    for op in point.design.operations:
        words = sum(field.size for field in (*op.operands, *op.results)) // 4
        accesses = ACCESS_CYCLES["axi-lite"] * words
        least = max(accesses, bare["cycles"][op.name])
        assert least < on_bus["cycles"][op.name] < 1.1 * accesses + bare["interval"][op.name]


def test_the_bytes_on_a_serial_line_are_those_that_a_board_takes_and_gives():
    design = catalog.design("ml-kem-512", preset="small")
    board = SimulatedBoard(design)
    request = framing.request(bytes(8), [command_packet(1, 1), bytes(64)])
    reply = board.advance(request)
    while not board.idle:
        reply += board.advance()
    assert line_bytes(design)["keygen"] == len(request + reply)
