import pytest

from pqhdl.hdl import InputError, catalog
from pqhdl.sim.kat.files import read_answers
from pqhdl.sim.kat.records import model_record
from support.vectors import vector_files

ENTRY = catalog.find("newhope-usenix")
RECORDS = [model_record(ENTRY, count) for count in (0, 1)]
TEXT = "".join(record.text() for record in RECORDS)
LINES = TEXT.splitlines(keepends=True)

SAVED_AS = {
    "plain": TEXT.encode(),
    "crlf and a mark": TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": TEXT.encode("utf-16"),
    "upper case": TEXT.upper().encode(),
    "comments and gaps": ("# made by testvectors\n\n" + TEXT.replace("\n", "  \n\n")).encode(),
}
BROKEN = {
    "cut in a line": (TEXT[:-3], "line 14: Bob's key has 31 bytes, not 32"),
    "cut after a line": ("".join(LINES[:12]), "line 12: exchange 1 ends without Alice's key"),
    "a lost line": ("".join(LINES[:1] + LINES[2:]), "line 2: Alice's second draw has 1824 bytes"),
    "not hex": ("".join([*LINES[:3], "g" + LINES[3][1:]]), "line 4: Bob's draw holds 'g'"),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_reads_a_file_however_it_was_saved(tmp_path, form):
    (path := tmp_path / "vectors.txt").write_bytes(SAVED_AS[form])
    assert [(found.number, found.case) for found in read_answers([path], ENTRY).cases] == [
        (record.count, case) for record in RECORDS for case in record.cases(ENTRY)
    ]


@pytest.mark.parametrize("fault", BROKEN)
def test_names_the_line_of_a_fault(tmp_path, fault):
    text, message = BROKEN[fault]
    (path := tmp_path / "vectors.txt").write_text(text)
    with pytest.raises(InputError, match=message):
        read_answers([path], ENTRY)


def test_another_core_is_told_whose_they_are(tmp_path):
    (path := tmp_path / "vectors.txt").write_text(TEXT)
    with pytest.raises(InputError, match="for newhope-usenix, not hila5"):
        read_answers([path], catalog.find("hila5"))


def test_the_variant_for_tor_fails(pqhdl):
    status, out, _ = pqhdl("kat", ENTRY.name, *vector_files("newhope-usenix/*torref.txt"))
    assert status == 1
    assert "line 3, exchange 0, keygen: pk differs at byte" in out
