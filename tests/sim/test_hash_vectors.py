"""NIST's layouts for SHA-3 and SHAKE, with values from hashlib."""

import hashlib
import json

import pytest

from support.vectors import vector_files

MESSAGES = [bytes(range(size)) for size in (0, 1, 8, 71, 72, 136, 168, 250)]


def messages(name, digest):
    return "".join(
        f"\nLen = {8 * len(m)}\nMsg = {m.hex() or '00'}\n{name} = {digest(m)}\n" for m in MESSAGES
    )


def sha3(bits):
    return f"[L = {bits}]\n" + messages("MD", lambda m: hashlib.new(f"sha3_{bits}", m).hexdigest())


def shake(bits):
    title = f'#  "SHAKE{bits} ShortMsg" information\n[Outputlen = {bits}]\n'
    return title + messages(
        "Output", lambda m: hashlib.new(f"shake_{bits}", m).hexdigest(bits // 8)
    )


def variable_output():
    text = "# SHAKE256\n[Tested for Output of byte-oriented messages]\n[Input Length = 64]\n"
    for count, size in enumerate((2, 136, 137, 250)):
        text += f"COUNT = {count}\nOutputlen = {8 * size}\nMsg = {MESSAGES[2].hex()}\n"
        text += f"Output = {hashlib.shake_256(MESSAGES[2]).hexdigest(size)}\n\n"
    return text


def sha3_monte_carlo():
    digest = bytes(range(32))
    text = f"[L = 256]\n\nSeed = {digest.hex()}\n"
    for count in range(2):
        for _ in range(1000):
            digest = hashlib.sha3_256(digest).digest()
        text += f"\nCOUNT = {count}\nMD = {digest.hex()}\n"
    return text


def shake_monte_carlo():
    output, size = bytes(range(16)), 40
    text = "# SHAKE256\n[Minimum Output Length (bits) = 16]\n\n"
    text += f"[Maximum Output Length (bits) = 320]\n\nMsg = {output.hex()}\n"
    for count in range(2):
        for _ in range(1000):
            output = hashlib.shake_256((output + bytes(16))[:16]).digest(size)
            size = 2 + (256 * output[-2] + output[-1]) % 39
        text += f"\nCOUNT = {count}\nOutputlen = {8 * len(output)}\nOutput = {output.hex()}\n"
    return text


@pytest.fixture
def kat(pqhdl, tmp_path):
    def run(text, *flags, name="kat.rsp"):
        (tmp_path / name).write_bytes(text.replace("\n", "\r\n").encode())
        status, out, errors = pqhdl("kat", "keccak", name, *flags)
        return status, out + errors

    return run


FILES = {
    **{f"sha3-{bits}": (sha3(bits), 8) for bits in (256, 384, 512)},
    **{f"shake{bits}": (shake(bits), 8) for bits in (128, 256)},
    "variable output": (variable_output(), 4),
    "sha3 monte carlo": (sha3_monte_carlo(), 2),
    "shake monte carlo": (shake_monte_carlo(), 2),
}


@pytest.mark.parametrize("kind", FILES)
def test_each_kind_of_file_passes_unless_a_digest_is_wrong(kat, kind):
    text, count = FILES[kind]
    text = text.rstrip()
    status, out = kat(text[:-1] + "01"[text[-1] == "0"])
    assert (status, f"{count} cases ran, {count - 1} passed, 0 did not" in out) == (1, True)
    assert f"line {len(text.splitlines())}, record {count - 1}" in out


def test_what_the_block_lacks_does_not_apply(kat):
    status, out = kat(sha3(224) + sha3(256) + f"Len = 5\nMsg = 48\nMD = {bytes(32).hex()}\n")
    assert (status, "8 cases ran, 8 passed, 9 did not apply" in out) == (0, True)


def test_a_files_name_may_say_which_shake(kat):
    assert kat(shake(128).partition("\n")[2], name="SHAKE128ShortMsg.rsp")[0] == 0


BROKEN = {
    "no title": (shake(128).partition("\n")[2], "cannot tell SHAKE128 from SHAKE256"),
    "cut in a digest": (sha3(256)[:-3], "line 33: md has 31 bytes, but l is 256 bits"),
    "cut before one": (sha3(256).rpartition("MD")[0], "line 32: record 7 ends without md"),
    "a wrong length": (
        sha3(256).replace("= 64", "= 72"),
        "line 12: msg has 8 bytes, but len is 72",
    ),
    "sha-2": (sha3(256).replace("L = 256", "L = 32"), "or for SHA-2?"),
    "a lost checkpoint": (sha3_monte_carlo().replace("T = 1", "T = 2"), "checkpoint 1 is missing"),
    "a kem's": ("count = 0\nct = 00\n", "line 2: ct belongs to a KEM"),
}


@pytest.mark.parametrize("fault", BROKEN)
def test_names_the_line_of_a_fault(kat, fault):
    text, message = BROKEN[fault]
    status, errors = kat(text)
    assert (status, message in errors) == (2, True), errors


@pytest.mark.parametrize("name", ["keccak", "sha3"])
def test_nists_files(pqhdl, name):
    status, out, _ = pqhdl("kat", name, *vector_files("sha3/SHA*.rsp"), "--json")
    report = json.loads(out)
    assert (status, report["passed"]) == (0, report["records"])
