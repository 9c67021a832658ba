"""NIST's two functions and the calls in place, from a C program as a user writes one."""

import pytest

from pqhdl.platforms.firmware.program import Firmware
from pqhdl.sim.models.aead import AEADS
from support.firmware import compiled
from support.tools import run

MAIN = r"""
#include <stdio.h>
#include <string.h>
#include "crypto_aead.h"

static unsigned char counting[64], text[64 + 16];
static unsigned long long size;

static void show(int status, size_t bytes)
{
    printf("%d %llu ", status, size);
    for (size_t n = 0; n < bytes; n++) printf("%02x", text[n]);
    puts("");
}

int main(void)
{
    const unsigned char *key = counting, *nonce = counting + 1, *data = counting + 2;
    for (int n = 0; n < 64; n++) text[n] = counting[n] = n;
    show(crypto_aead_encrypt(text, &size, text, 53, data, 7, NULL, nonce, key), 69);
    show(crypto_aead_decrypt(text, &size, NULL, text, 69, data, 7, nonce, key), 53);
    show(crypto_aead_decrypt(text, &size, NULL, text, 69, data, 7, nonce, key), 53);
    show(crypto_aead_encrypt(text, &size, NULL, 0, NULL, 0, NULL, nonce, key), 16);
    show(crypto_aead_decrypt(NULL, &size, NULL, text, 16, NULL, 0, nonce, key), 0);
    show(crypto_aead_decrypt(NULL, &size, NULL, text, 15, NULL, 0, nonce, key), 0);
    show(crypto_aead_encrypt(text, &size, text, -1ull, NULL, 0, NULL, nonce, key), 0);
}
"""


@pytest.mark.parametrize("scheme", AEADS)
def test_in_place_and_with_null_pointers(scheme, tmp_path):
    firmware, counting = Firmware(scheme, "software"), bytes(range(64))
    flags = "-std=c99", "-fsanitize=undefined", "-fsanitize-undefined-trap-on-error"
    files = firmware.files(None) | {"main.c": MAIN}
    program = compiled(files, "cc", *flags, "main.c", firmware.source)
    keyed = counting[:16], counting[1 : 1 + firmware.sizes["nonce"]]
    assert run(program, cwd=tmp_path).splitlines() == [
        f"0 69 {AEADS[scheme](*keyed, counting[2:9], counting[:53]).hex()}",
        f"0 53 {counting[:53].hex()}",
        f"-1 0 {bytes(53).hex()}",
        f"0 16 {AEADS[scheme](*keyed, b'', b'').hex()}",
        "0 0 ",
        "-1 0 ",
        "-1 0 ",
    ]
