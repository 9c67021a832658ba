"""`kat` on the files of NIST's lightweight competition."""

import json
from pathlib import Path

import pytest

from support.ciphers import COUNTING, EXAMPLES, FIRST_NONCES, FIRST_TAGS, answer_file, known_answers

RECORD = "Count = 1\nKey = {}\nNonce = {}\nPT = \nAD = \nCT = {}\n".format(
    COUNTING.hex(), FIRST_NONCES["ascon-aead128"].hex(), FIRST_TAGS["ascon-aead128"]
)
BLOCK = "Key = {}\nPT = {}\nCT = {}\n".format(*(x.hex() for x in EXAMPLES["aes-128"]))


@pytest.mark.parametrize(
    ("scheme", "text", "options"),
    [
        ("Ascon-AEAD128", RECORD, ("--tier", "instructions")),
        ("ascon-aead128", "\ufeff" + RECORD.replace(" \n", "\r\n"), ("--tier", "instructions")),
        ("aes-128", BLOCK, ()),
    ],
)
def test_a_record_runs_both_ways(pqhdl, scheme, text, options):
    Path("kat.txt").write_bytes(text.encode())
    status, output, _ = pqhdl("kat", scheme, "kat.txt", *options)
    assert (status, output.splitlines()[-1]) == (
        0,
        "1 records: 2 cases ran, 2 passed, 0 did not apply",
    )


def test_a_wrong_tag_is_found_both_ways(pqhdl):
    Path("kat.txt").write_text(f"{RECORD}\n{RECORD.replace('2EC6', '2EC7')}")
    status, output, _ = pqhdl("kat", "ascon-aead128", "kat.txt", "--tier", "instructions", "--json")
    found = json.loads(output)
    assert (status, found["passed"], found["tier"]) == (1, 2, "instructions")
    first, second = found["failures"]
    assert (first["operation"], first["line"], first["byte"]) == ("encrypt", 13, 15)
    assert second["operation"] == "decrypt"


@pytest.mark.parametrize(
    ("arguments", "text", "words"),
    [
        (["saeaes"], RECORD, "15"),
        (["aes-128"], RECORD, "is a bare cipher"),
        (["gift-cofb"], BLOCK, "is an AEAD"),
        (["skinny-128-384"], BLOCK, "48"),
        (["gift-cofb"], RECORD.replace("AD = \n", ""), "ad"),
        (["gift-cofb"], RECORD.replace("PT = ", "PT = 00"), "17"),
        (["gift-cofb"], RECORD.replace("AD = ", "AD = " + "00" * 16_385), "16,384"),
        (["gift-cofb", "--tier", "masked"], RECORD, "software, instructions, accelerated"),
        (["gift-cofb", "--preset", "fast"], RECORD, "only options are --tier and --cpu"),
        (["ml-kem-512", "--tier", "software"], RECORD, "for an AEAD or a bare cipher"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_what_does_not_fit_is_refused(pqhdl, arguments, text, words):
    Path("kat.txt").write_text(text)
    status, output, errors = pqhdl("kat", arguments[0], "kat.txt", *arguments[1:])
    assert (status, output, errors.count("\n")) == (2, "", 1)
    assert words in errors


@pytest.mark.long
def test_an_official_file(pqhdl):
    scheme = "ascon-aead128"
    status, output, _ = pqhdl("kat", scheme, answer_file(scheme), "--tier", "accelerated", "--json")
    assert (status, json.loads(output)["passed"]) == (0, 2 * len(known_answers(scheme)))
