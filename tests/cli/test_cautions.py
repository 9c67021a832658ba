from pathlib import Path

LIMIT = "must see fewer than 256 ciphertexts"


def test_the_limit_on_an_efrodokem_key_is_given_where_it_is_chosen(pqhdl):
    assert LIMIT in pqhdl("list")[1]
    family = pqhdl("list", "frodokem")[1].splitlines()
    lines = [line for line in family if "FrodoKEM-640 with SHAKE" in line]
    assert [(line.split()[0], LIMIT in line) for line in lines] == [
        ("frodokem-640-shake", False),
        ("efrodokem-640-shake", True),
    ]
    assert LIMIT in pqhdl("generate", "efrodokem-640-shake", "--tier", "software")[1]
    small = ("--preset", "small", "--ops", "keygen", "-o", "core")
    assert LIMIT in pqhdl("generate", "efrodokem-640-shake", *small)[1]
    assert LIMIT in Path("core/pqhdl_efrodokem_640_shake.v").read_text(encoding="utf-8")
