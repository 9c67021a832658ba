"""The example, through the generated C driver and the Verilog, against other people's libraries."""

import ctypes
import hashlib
import random
import re
from pathlib import Path

import pytest
from dilithium_py.ml_dsa import ML_DSA_65
from kyber_py.ml_kem import ML_KEM_768

from pqhdl.hdl import Status, catalog
from support.buses import IN, IN_LENGTH, OUT
from support.c_driver import STRICT, Device, load_driver, write_driver
from support.compiled_bus import CompiledBus
from support.tools import require, run

EXAMPLE = Path(__file__).parents[2] / "examples/secure_element.c"
E_ABORTED = -5

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def design():
    name, *settings = re.search(
        r"generate (\S+) --set (\S+) --set (\S+)", EXAMPLE.read_text()
    ).groups()
    assert settings == ["slots=2", "entropy=port"]
    return catalog.design(name, slots=2, entropy="port")


@pytest.fixture(scope="module")
def library(design, tmp_path_factory):
    require("cc")
    folder = tmp_path_factory.mktemp("element")
    flags = [*STRICT, "-shared", "-fPIC", "-I."]
    run("cc", *flags, EXAMPLE, write_driver(folder, design), "-o", "element.so", cwd=folder)
    return ctypes.CDLL(folder / "element.so")


@pytest.fixture(scope="module")
def bus(design):
    return CompiledBus(design)


@pytest.fixture
def element(design, library, bus):
    """The device, with the bytes that its chip's generator will give. It has no other source."""
    entropy, bus.link.entropy, bus.traffic = random.Random(0).randbytes(256), [], []
    bus.link.reset()
    bus.link.offer_entropy(len(entropy), lambda size: entropy)
    return Device(library, design.name, bus.read, bus.write, lambda size: None), entropy


def example(device, function, *arguments):
    given = [ctypes.create_string_buffer(a) if type(a) is int else a for a in arguments]
    assert getattr(device.library, f"element_{function}")(device.pointer, *given) == 0
    return [g.raw for g, a in zip(given, arguments, strict=True) if type(a) is int]


def crossed(bus, *offsets):
    return b"".join(
        v.to_bytes(4, "little") for _, at, v in bus.traffic if not offsets or at in offsets
    )


def words_in(secret, traffic):
    """Every 8 bytes of ``secret``, from any place in it, that are also in ``traffic``."""
    windows = {traffic[n : n + 8] for n in range(len(traffic))}
    return [n for n in range(len(secret) - 7) if secret[n : n + 8] in windows]


def test_a_session_in_which_no_private_key_crosses_the_bus(element, bus):
    device, entropy = element
    (identity,) = example(device, "provision", 1952)
    key, endorsement = example(device, "offer", 1184, 3309)
    assert ML_DSA_65.verify(identity, key, endorsement, ctx=b"exchange key")
    secret, ciphertext = ML_KEM_768.encaps(key)
    assert example(device, "accept", ciphertext, 32) == [secret]

    signing_keys, exchange_keys = (
        ML_DSA_65.key_derive(entropy[:32]),
        ML_KEM_768.key_derive(entropy[32:96]),
    )
    assert (signing_keys[0], exchange_keys[0]) == (identity, key)
    # Every byte that was read is accounted for: five statuses, and what is public or was asked for.
    done = bytes(8)
    assert crossed(bus, OUT) == done.join([b"", identity, key, endorsement + bytes(3), secret, b""])
    sk, dk = signing_keys[1], exchange_keys[1]
    private = [entropy[:128], sk[32:64], sk[128:], dk[:1152], dk[-32:]]
    for traffic in (crossed(bus, OUT), crossed(bus, IN), crossed(bus)):
        assert not any(words_in(part, traffic) for part in private)
    assert device.call(
        "ml_kem_768_decaps_slot", device.pointer, ctypes.c_uint(2), ciphertext, 32
    ) == (
        Status.NOTHING_HELD,
        bytes(32),
    )


def test_that_search_finds_a_key_that_does_cross(element, bus):
    device, _ = element
    assert device.call("init", device.pointer) == (0,)
    status, _, dk = device.call("ml_kem_768_keygen", device.pointer, None, 1184, 2400)
    assert status == 0
    assert len(words_in(dk[:1152], crossed(bus, OUT))) == 1152 - 7


def test_the_driver_recovers_without_losing_a_key(element, bus):
    device, entropy = element
    pk, dk = ML_KEM_768.key_derive(entropy[:64])
    secret, ciphertext = ML_KEM_768.encaps(pk)
    slot, usual_read = ctypes.c_uint(1), bus.read

    def decaps():
        return device.call("ml_kem_768_decaps_slot", device.pointer, slot, ciphertext, 32)

    assert device.call("init", device.pointer) == (0,)
    assert device.call("ml_kem_768_load_key", device.pointer, slot, dk) == (0,)
    for wrong in map(ctypes.c_uint, (0, 3, 257)):
        answer = device.call("ml_kem_768_keygen_slot", device.pointer, wrong, None, 1184)
        assert answer == (Status.UNKNOWN_COMMAND, bytes(1184))
    assert decaps() == (0, secret)

    bus.write(0x10, 2)  # a call that was abandoned, with its claim and half a packet
    bus.write(IN_LENGTH, 8)
    bus.write(IN, 3)
    assert decaps() == (0, secret)

    def read(offset):
        if len(bus.traffic) > cut and not pulsed:
            pulsed.append(bus.link.abort())
        return usual_read(offset)

    cut, pulsed = len(bus.traffic) + 400, []
    cut_short = Device(device.library, "ml-kem-768+ml-dsa-65", read, bus.write, None)
    assert (
        cut_short.call("ml_kem_768_decaps_slot", cut_short.pointer, slot, ciphertext, 32)[0]
        == E_ABORTED
    )
    for function in ("init", "abort"):
        assert device.call(function, device.pointer) == (0,)
        assert decaps() == (0, secret)
    assert device.call("zeroize", device.pointer) == (0,)
    assert decaps() == (Status.NOTHING_HELD, bytes(32))


def test_the_driver_hashes(tmp_path):
    design = catalog.design("sha3")
    bus, message, size = CompiledBus(design), bytes(range(251)) * 3, ctypes.c_size_t
    device = Device(load_driver(tmp_path, design), "sha3", bus.read, bus.write, None)
    assert device.call("init", device.pointer) == (0,)
    hashed = (device.pointer, message, size(len(message)))
    assert device.call("sha3_224_hash", *hashed, 28) == (0, hashlib.sha3_224(message).digest())
    for count in (1001, 0, 1):
        digest = hashlib.shake_128(message).digest(count)
        assert device.call("shake128_hash", *hashed, count, size(count)) == (0, digest)
