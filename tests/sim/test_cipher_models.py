import pytest

from pqhdl.sim.models import block_ciphers
from support.ciphers import (
    COUNTING,
    EXAMPLES,
    FILES,
    FIRST_NONCES,
    FIRST_TAGS,
    MODELS,
    known_answers,
)


@pytest.mark.parametrize(("scheme", "tag"), FIRST_TAGS.items())
def test_the_first_official_answer(scheme, tag):
    assert MODELS[scheme](COUNTING, FIRST_NONCES[scheme], b"", b"") == bytes.fromhex(tag)


@pytest.mark.parametrize("cipher", EXAMPLES)
def test_the_authors_example(cipher):
    key, plain, sealed = EXAMPLES[cipher]
    assert MODELS.get(cipher, block_ciphers.gift)(key, plain) == sealed


def test_skinnys_inverse():
    key, plain, sealed = EXAMPLES["skinny-128-384"]
    assert block_ciphers.skinny_inverse(key, sealed, 56) == plain


@pytest.mark.long
@pytest.mark.parametrize("scheme", FILES)
def test_the_files_of_known_answers(scheme):
    answers = known_answers(scheme)
    assert [MODELS[scheme](*given) for *given, _ in answers] == [a[-1] for a in answers]
