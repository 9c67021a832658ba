"""The driver's failures, on a mock. bus_models.py runs it on the hardware."""

import ctypes
import zlib

import pytest

from pqhdl.hdl import catalog
from pqhdl.platforms.soc.c_code import c_driver, c_header
from support.c_driver import STRICT, Device, compile_driver
from support.tools import require, run

CORE = "ml-kem-512"
E_DEVICE, E_RANDOM, E_TIMEOUT, E_BUS = -1, -2, -3, -4
CONTROL, STATUS, OUT = 0x10, 0x14, 0x200


def write_sources(folder, name, top=None, **options):
    design, top = catalog.design(name, **options), top or "pqhdl_" + name.replace("-", "_")
    (folder / f"{top}.h").write_text(c_header(design, top, has_registers=True))
    (folder / f"{top}.c").write_text(c_driver(design, top))
    return folder / f"{top}.c"


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    return ctypes.CDLL(compile_driver(write_sources(tmp_path_factory.mktemp("driver"), CORE)))


class Mock:
    """Once it has a command, gives ``words``: pairs of a value and whether it ends a packet."""

    def __init__(self, words=(), name=CORE, extra_status=0):
        self.words, self.extra_status, self.writes, self.polls = list(words), extra_status, [], 0
        self.identity = {0: 0x50514844, 4: 1, 8: zlib.crc32(name.encode())}

    def read(self, offset):
        if offset == OUT:
            return self.words.pop(0)[0]
        if offset != STATUS:
            return self.identity[offset]
        self.polls += 1
        waiting = self.words if 0x100 in self.writes else []
        return 32 | (1 << 8 | waiting[0][1] << 19 if waiting else 0) | self.extra_status

    def write(self, offset, value):
        self.writes.append(offset)


def attach(library, mock, draw=bytes):
    device = Device(library, CORE, mock.read, mock.write, draw, patience=1000)
    (status,) = device.call("attach", device.pointer)
    mock.writes.clear()
    return device, status


DONE, PART = [(0, False), (0, True)], [(7, False)] * 3


@pytest.mark.parametrize(
    ("words", "extra_status", "error"),
    [
        ([], 0, E_TIMEOUT),
        (DONE + PART, 0, E_TIMEOUT),
        (DONE + PART + [(7, True)], 0, E_BUS),
        (DONE + PART * 3, 0, E_BUS),
        (DONE, 1 << 25, E_BUS),
        (DONE, 1 << 8, E_BUS),
    ],
    ids=["silent", "stops", "short", "long", "fault", "stale output"],
)
def test_a_failure_zeroizes_and_leaves_no_part_of_an_answer(library, words, extra_status, error):
    device, _ = attach(library, mock := Mock(words))
    mock.extra_status = extra_status
    assert device.call("crypto_kem_dec", 32, bytes(768), bytes(1632)) == (error, bytes(32))
    assert CONTROL in mock.writes
    assert mock.polls < 1200


def test_another_core_is_refused_untouched(library):
    device, status = attach(library, mock := Mock(name="ml-kem-768"))
    assert status == device.call("crypto_kem_keypair", 800, 1632)[0] == E_DEVICE
    assert device.call("init", None) == (E_DEVICE,)
    assert not mock.writes


def test_no_operation_runs_without_good_coins(library):
    device, _ = attach(library, mock := Mock(), draw=lambda size: None)
    assert device.call("crypto_kem_enc", 768, 32, bytes(800)) == (E_RANDOM, bytes(768), bytes(32))
    assert not mock.writes


def test_every_core_compiles_and_two_share_a_program(tmp_path):
    require("cc", "c++")
    sources = [write_sources(tmp_path, name) for name in catalog.names()]
    sources += [write_sources(tmp_path, CORE, f"only_{op}", ops=op) for op in ("keygen", "decaps")]
    includes = "".join(f'#include "{source.stem}.h"\n' for source in sources)
    (tmp_path / "main.c").write_text(
        includes
        + """int main(void) {
            unsigned char pk[CRYPTO_PUBLICKEYBYTES], sk[CRYPTO_SECRETKEYBYTES];
            int sizes = sizeof pk == 800 && PQHDL_FRODOKEM_640_AES_SECRET_KEY_BYTES == 19888;
            return sizes && crypto_kem_keypair(pk, sk) == PQHDL_ML_KEM_512_E_DEVICE ? 42 : 0;
        }\n"""
    )
    run("cc", *STRICT, "main.c", *sources, "-o", "main", cwd=tmp_path)
    run("./main", cwd=tmp_path, status=42)
    run("c++", "-x", "c++", "-fsyntax-only", "main.c", cwd=tmp_path)
