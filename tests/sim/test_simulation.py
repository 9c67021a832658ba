import random
import sys

import pytest
from vcd.reader import TokenKind, tokenize

from pqhdl.hdl import InputError
from pqhdl.sim import ProtocolError, Simulation
from pqhdl.sim.engines import compiler
from pqhdl.sim.models import model
from support.cores import Bench, case, real_core, toy_frodo


@pytest.fixture
def core():
    with Simulation("frodokem-640-shake") as core:
        yield core


def test_an_exchange_with_fresh_coins(core):
    public_key, secret_key = core.keygen()
    ciphertext, shared_secret = core.encaps(public_key)
    core.zeroize()
    assert core.decaps(secret_key, ciphertext) == shared_secret
    assert model("frodokem-640-shake").decaps(secret_key, ciphertext) == shared_secret
    assert core.encaps(public_key)[1] != shared_secret

    # 640 rows of 160 quads, and four passes to load S, load E' and give B'.
    matrix = core.profile["encaps"]["matrix"]
    assert 640 * 160 < matrix["busy"] - matrix["stalled"] < matrix["busy"] < core.cycles["encaps"]


def test_bad_operands_are_refused(core):
    with pytest.raises(InputError, match="public_key must be 9616 bytes, not 3"):
        core.encaps(b"abc")
    with pytest.raises(InputError, match="coins must be bytes, not str"):
        core.keygen("0" * 64)
    with pytest.raises(InputError, match="no 'sign'; it has keygen, encaps, decaps"):
        core.call("sign")
    core.close()
    with pytest.raises(InputError, match="closed"):
        core.keygen()


def test_a_silent_core_is_an_error_not_a_hang():
    link = toy_frodo().link
    link.send([])
    with pytest.raises(ProtocolError, match="no packet in"):
        link.receive()


def test_a_queue_of_commands_costs_in_proportion_to_its_length(monkeypatch):
    bench, copied = real_core("sha3", "balanced"), []
    operation, (operands, results) = next(iter(bench.examples().items()))
    run = bench.link._run

    def counted(cycles, until_packet, words):
        copied[-1] += len(words)
        return run(cycles, until_packet, words)

    monkeypatch.setattr(bench.link, "_run", counted)
    for commands in (200, 400):
        copied.append(0)
        replies = [bytes(8), *results] * commands
        bench.link.send([bench.command(operation), *operands] * commands)
        assert [bench.link.receive() for _ in replies] == replies
    assert copied[1] < 2.2 * copied[0]


def test_engines_agree_cycle_for_cycle():
    toy, seen = toy_frodo(), []
    for engine in ("cxxrtl", "amaranth"):
        bench = Bench(toy.design, toy.model, engine, full_size="frodokem-640-shake")
        bench.link.reset()
        bench.link.stalls = bytes(random.Random(0).choices(range(4), k=101))
        bench.check("encaps")
        seen.append((bench.link.taken, bench.link.given, bench.link.probe_counts()))
    assert seen[0] == seen[1]


@pytest.mark.parametrize(
    ("engine", "signals"),
    [("cxxrtl", []), ("amaranth", ["*.walk.row"]), case("cxxrtl", ["*.walk.row"], quick=False)],
)
def test_waveform_shows_the_words_that_crossed(tmp_path, engine, signals):
    design, path = toy_frodo().design, tmp_path / "new folder" / "wave.vcd"
    with Simulation(design, engine=engine, vcd=path, vcd_signals=signals) as core:
        public_key, _ = core.keygen()

    codes, values = {}, {}
    with path.open("rb") as file:
        for token in tokenize(file):
            if token.kind is TokenKind.VAR:
                codes[token.var.reference] = token.var.id_code
            elif token.kind is TokenKind.CHANGE_VECTOR:
                values.setdefault(token.data.id_code, set()).add(token.data.value)
    assert int.from_bytes(public_key[16:24], "little") in values[codes["m_axis_tdata"]]
    assert "matrix_busy_probe" in codes
    if signals:
        assert set(range(64)) <= values[codes["row"]]


def test_a_failed_run_leaves_no_waveform(tmp_path):
    with (
        pytest.raises(InputError),
        Simulation("frodokem-640-shake", vcd=tmp_path / "wave.vcd") as core,
    ):
        core.keygen(b"")
    assert list(tmp_path.iterdir()) == []


@pytest.fixture
def no_system_compiler(monkeypatch):
    monkeypatch.delenv("CXX", raising=False)
    monkeypatch.setenv("PATH", "")


def test_zig_stands_in_for_a_missing_compiler(no_system_compiler):
    assert compiler.find_compiler() == [sys.executable, "-m", "ziglang", "c++"]


@pytest.mark.exhaustive
def test_zig_builds_a_working_simulator(no_system_compiler, monkeypatch, tmp_path):
    monkeypatch.setenv("PQHDL_CACHE", str(tmp_path))
    toy_frodo("efrodokem-640-aes", lanes=4).check()
