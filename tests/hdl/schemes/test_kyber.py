import random

import pytest
from kyber_py import kyber

from pqhdl.hdl import catalog
from pqhdl.sim.kat.files import read_answers
from pqhdl.sim.models import model, symmetric
from support.cores import flip
from support.vectors import vector_files


@pytest.mark.parametrize("size", [512, 768, 1024])
def test_the_models_rejection_key_is_another_librarys(size):
    """No known answer has a ciphertext that is rejected."""
    ours, generator = model(f"kyber-{size}"), random.Random(size)
    pk, sk = ours.keygen(generator.randbytes(64))
    ct, ss = ours.encaps(pk, generator.randbytes(32))
    other = getattr(kyber, f"Kyber{size}")
    assert other.decaps(sk, ct) == ss
    assert other.decaps(sk, flip(ct, 9)) == ours.decaps(sk, flip(ct, 9)) != ss


def test_the_ascon_model_differs_from_its_designers_only_by_their_fault():
    """Their XOF repeats its 60th word for ever."""

    def faulty(message, size):
        sound = symmetric.ascon_xof_v12(message, 480)
        return (sound + sound[-8:] * size)[:size]

    entry, kem = catalog.find("kyber-512-ascon"), model("kyber-512-ascon")
    keygen, encaps, decaps = (
        found.case for found in read_answers(vector_files("lwc/ascon/kyber*"), entry).cases
    )
    assert kem.keygen(*keygen.operands) != tuple(keygen.results.values())
    kem.xof = faulty
    assert kem.keygen(*keygen.operands) == tuple(keygen.results.values())
    assert kem.encaps(*encaps.operands) == tuple(encaps.results.values())
    assert kem.decaps(*decaps.operands) == decaps.results["ss"]
