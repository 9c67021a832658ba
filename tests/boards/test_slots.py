"""Key slots and hashes behind the serial link."""

import hashlib
import json

import pytest

from pqhdl.cli.main import main
from pqhdl.hdl import InputError
from pqhdl.sim import HeldKey, LinkError, SerialCore
from pqhdl.sim.models import model
from support.board import NoisyLine, served
from support.cores import JOINED, status_of

CORE, KEM = "ml-kem-512+shake128", model("ml-kem-512")

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def port():
    with served(CORE, "--preset", "small", "--set", "slots=2", "--set", "entropy=port") as path:
        yield path


def test_selftest_uses_an_empty_slot_and_costs_no_key(port, capsys):
    with SerialCore(CORE, port, entropy="port") as core:
        core.zeroize()
        public_key, held = core.keygen(slot=1)
    assert main(["selftest", CORE, "--port", port, "--json"]) == 0
    assert "ml-kem-512 decaps_slot" in json.loads(capsys.readouterr().out)["cycles"]
    ciphertext, secret = KEM.encaps(public_key, bytes(32))
    with SerialCore(CORE, port) as core:
        assert core.decaps(held, ciphertext) == secret
        assert [status_of(core.decaps, HeldKey(n), ciphertext) for n in (2, 3)] == [6, 1]
        core.zeroize()
        assert status_of(core.decaps, held, ciphertext) == 6


def test_no_fault_on_the_line_costs_a_key(port):
    public_key, secret_key = KEM.keygen(bytes(64))
    ciphertext, secret = KEM.encaps(public_key, bytes(32))
    message = bytes(range(256)) * 20  # which goes in two parts
    with NoisyLine(port) as line, SerialCore(CORE, line.port) as core:
        held = core.load_key(secret_key, 2)
        line.spoil("request", len(message), lambda byte: bytes([byte ^ 1]))
        with pytest.raises(LinkError):
            core.hash(message, 32)
        assert core.decaps(held, ciphertext) == secret
        with pytest.raises(LinkError, match="too long"):
            core.call("hash", (10_000).to_bytes(4, "little"), b"")
        with pytest.raises(InputError, match="at most 4096 bytes"):
            core.hash(b"", 4097)
        assert core.hash(message, 4096) == hashlib.shake_128(message).digest(4096)
        assert core.decaps(held, ciphertext) == secret


@pytest.mark.exhaustive
def test_selftest_of_the_whole_coprocessor():
    with served(JOINED, "--set", "slots=4") as path:
        assert main(["selftest", JOINED, "--port", path]) == 0
