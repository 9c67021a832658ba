"""The AEADs and the bare ciphers, and their known answers."""

from pqhdl.sim.models.aead import AEADS
from pqhdl.sim.models.block_ciphers import BLOCK_CIPHERS
from support.firmware import lwc_records
from support.vectors import vector_files

FILES = {
    "ascon-aead128": "ascon/asconaead128/*.txt",
    "gift-cofb": "gift/giftcofb128v1/*.txt",
    "saeaes": "saeaes/saeaes128a64t128v1/*.txt",
    "romulus-n": "romulus/romulusn/*.txt",
    "romulus-m": "romulus/romulusm/*.txt",
    "skinny-aead-m1-plus": "skinny/skinnyaead-m1plus/*.txt",
    "giftb-128": "gift/GIFTb-128_block.txt",
    "skinny-128-384": "skinny/Skinny-128-384_block.txt",
    "skinny-128-384-plus": "skinny/Skinny-128-384plus_block.txt",
}
COUNTING = bytes(range(16))
#: The first record of each official file: the key is COUNTING, and there is no data or text.
FIRST_TAGS = {
    "ascon-aead128": "4F9C278211BEC9316BF68F46EE8B2EC6",
    "gift-cofb": "368965836D36614DE2FC24D0F801B9AF",
    "saeaes": "33F72C1AECA709664CABAA3D9EAE02D1",
    "romulus-n": "4F42AED219ECC79F4DAF3E3BAD52AEE7",
    "romulus-m": "1866911F9E436083F788BBF27C62180A",
    "skinny-aead-m1-plus": "E352FC5FB5767FF5F2FF5495A8C8218F",
}
FIRST_NONCES = dict.fromkeys(FIRST_TAGS, COUNTING)
FIRST_NONCES |= {"ascon-aead128": bytes(range(16, 32)), "saeaes": COUNTING[:15]}
_SKINNY = (
    "DF889548CFC7EA52D296339301797449AB588A34A47F1AB2DFE9C8293FBEA9A5"
    "AB1AFAC2611012CD8CEF952618C3EBE8 A3994B66AD85A3459F44E92B08F550CB"
)
#: A key, a plaintext and its ciphertext, from each cipher's authors.
EXAMPLES = {
    name: list(map(bytes.fromhex, text.split()))
    for name, text in {
        "aes-128": f"{COUNTING.hex()} 00112233445566778899aabbccddeeff"
        " 69c4e0d86a7b0430d8cdb78070b4c55a",
        "gift-128": "d0f5c59a7700d3e799028fa9f90ad837 e39c141fa57dba43f08a85b6a91f86c1"
        " 13ede67cbdcc3dbf400a62d6977265ea",
        "giftb-128": f"{COUNTING.hex()} {COUNTING.hex()} A94AF7F9BA181DF9B2B00EB7DBFA93DF",
        "skinny-128-384": f"{_SKINNY} 94ECF589E2017C601B38C6346A10DCFA",
        "skinny-128-384-plus": f"{_SKINNY} FF38D1D24C864C4352A853690FE36E5E",
    }.items()
}
MODELS = AEADS | BLOCK_CIPHERS


def answer_file(scheme):
    (path,) = vector_files(f"lwc/{FILES[scheme]}")
    return path


def known_answers(scheme):
    """Each is what the model takes, and then what it gives."""
    names = ("Key", "Nonce", "AD", "PT", "CT") if scheme in AEADS else ("Key", "PT", "CT")
    records = lwc_records(answer_file(scheme))
    assert records
    return [[bytes.fromhex(record[name]) for name in names] for record in records]
