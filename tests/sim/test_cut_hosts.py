"""The Python drivers, with a call interrupted at one line after another."""

import itertools
import random
import signal
import sys
import threading
from contextlib import suppress
from functools import partial

import pytest

from pqhdl.hdl import Status
from pqhdl.sim import CoreError, LinkError, ProtocolError, SerialCore, Simulation
from support.board import plug_in
from support.stirrer import SIGNER, stirred, stirrer

DRIVERS = ("host.py", "simulation.py", "link.py", "compiled.py", "interpreted.py", "driver.py")
MESSAGE = b"8 bytes."


def traced(call, files, visit):
    def trace(frame, event, argument):
        if event == "line":
            visit((frame.f_code.co_filename, frame.f_lineno))
        return trace

    before = sys.gettrace()
    sys.settrace(lambda frame, *_: trace if frame.f_code.co_filename.endswith(files) else None)
    try:
        call()
    finally:
        sys.settrace(before)


def interrupt(call, files, step, action):
    steps = iter(range(step, -(10**9), -1))
    traced(call, files, lambda line: next(steps) == 0 and action())


def press_control_c():
    raise KeyboardInterrupt


def cuts(call, files=DRIVERS):
    """Interrupts ``call`` at the middle visit of each line that it runs in ``files``."""
    lines = []
    traced(call, files, lines.append)
    visits = {}
    for step, line in enumerate(lines):
        visits.setdefault(line, []).append(step)
    assert len(visits) > 20
    for line, steps in visits.items():
        with suppress(KeyboardInterrupt):
            interrupt(call, files, steps[len(steps) // 2], press_control_c)
        yield line


@pytest.fixture
def port(monkeypatch):
    return plug_in(monkeypatch)


def simulation(engine):
    core = Simulation(stirrer(SIGNER), engine=engine)
    core._link.patience = 1000
    return core


@pytest.fixture(params=["cxxrtl", "amaranth", "serial"])
def core(request):
    if request.param == "serial":
        request.getfixturevalue("port")
        return SerialCore("any", "simulated")
    return simulation(request.param)


def signs_rightly(core, draw):
    key, coins = draw(8), draw(8)
    return core.sign(key, MESSAGE, coins) == stirred(16, key, coins, MESSAGE)


def test_the_call_after_a_cut_one_is_right(core):
    draw = random.Random(0).randbytes
    call = partial(core.sign, bytes(8), MESSAGE, bytes(8))
    assert [line for line in cuts(call) if not signs_rightly(core, draw)] == []
    core.sign_offline(bytes(8))
    assert core.sign_online(MESSAGE) == stirred(16, MESSAGE)


@pytest.mark.parametrize("half_cycles", range(0, 60, 7))
def test_a_cut_inside_amaranths_simulator_does_no_harm(half_cycles, monkeypatch):
    """A real signal, in the middle of a cycle."""
    core, left, cut = simulation("amaranth"), itertools.count(half_cycles, -1), threading.Event()

    def on_signal(*_):
        cut.set()
        press_control_c()

    def sample(time):
        if next(left) == 0:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGUSR1)
            cut.wait(10)

    monkeypatch.setattr(core._transport, "_sample", sample)
    usual = signal.signal(signal.SIGUSR1, on_signal)
    try:
        with pytest.raises(KeyboardInterrupt):
            core.sign(bytes(8), MESSAGE, bytes(8))
    finally:
        signal.signal(signal.SIGUSR1, usual)
    assert signs_rightly(core, random.Random(0).randbytes)


def test_no_work_is_held_after_a_cut_call(core, monkeypatch):
    core.sign_offline(b"the old.")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(core._transport, "send", lambda packets: press_control_c())
        core.sign_offline(b"the new.")
    with pytest.raises(CoreError) as refusal:
        core.sign_online(MESSAGE)
    assert refusal.value.status == Status.NOTHING_HELD


@pytest.mark.parametrize("engine", ["cxxrtl", "amaranth"])
def test_a_zeroize_during_a_simulated_call_ends_it_at_once(engine):
    """As from a signal's handler."""
    core = simulation(engine)
    with pytest.raises(ProtocolError, match="zeroized"):
        interrupt(core.keygen, ("compiled.py", "interpreted.py"), 9, core.zeroize)
    assert signs_rightly(core, random.Random(0).randbytes)


def test_the_zeroize_pin_ends_a_serial_call_at_once(port):
    core = SerialCore("any", "simulated")
    port.after_write = port.board.link.zeroize
    with pytest.raises(LinkError, match="zeroize pin"):
        core.keygen()
    port.after_write = lambda: None
    assert signs_rightly(core, random.Random(0).randbytes)


def test_a_damaged_sign_online_can_be_made_again(port):
    core = SerialCore("any", "simulated")
    core.sign_offline(bytes(8))
    port.lost = 1
    with pytest.raises(LinkError, match="the board says"):
        core.sign_online(MESSAGE)
    assert core.sign_online(MESSAGE) == stirred(16, MESSAGE)


def test_an_open_port_is_never_configured_again(port):
    """pyserial applies every setting anew for each, which on Windows spoils bytes on their way."""
    core = SerialCore("any", "simulated")
    core.keygen()
    core.zeroize()
    assert port.changed_settings == []
