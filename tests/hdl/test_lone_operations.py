"""Units are sized by the commands that a core gives, so a core with one operation is new hardware.

FrodoKEM, SDitH and the masked cores have this test beside their others.
"""

import pytest

from pqhdl.hdl import catalog
from support.cores import real_core

DESIGNS = [
    *(("ml-kem-512", preset) for preset in catalog.find("ml-kem-512").presets),
    *(("ml-dsa-44", preset) for preset in ("small", "fast")),
    *((f"kyber-512-{variant}", "small") for variant in ("90s", "turbo", "ascon")),
    *((name, "small") for name in ("lightsaber", "newhope-512-cca", "newhope-usenix", "hila5")),
    ("sha3", "small"),
]


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("name", "preset", "operation"),
    [(name, preset, op.name) for name, preset in DESIGNS for op in catalog.find(name).operations],
)
def test_a_core_with_one_operation_gives_the_models_answer(name, preset, operation):
    real_core(name, preset, ops=operation).check()
