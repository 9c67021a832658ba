/* A bare cipher's public functions, for whichever one was included before. */
#pragma once

#include "bytes.h"

typedef char schedule_fits[sizeof(cipher_key) <= PQHDL_SCHEDULE_BYTES ? 1 : -1];

int pqhdl_expand_key(const uint8_t *key, uint32_t *schedule)
{
    word words[CIPHER_KEY_WORDS];
    if (misaligned(schedule, NULL, NULL, NULL)) return PQHDL_E_ALIGNMENT;
    load(words, CIPHER_KEY_WORDS, key, PQHDL_KEY_BYTES);
    cipher_expand((cipher_key *)schedule, words);
    return 0;
}

int pqhdl_one_block(const uint32_t *schedule, const uint8_t *plaintext, uint8_t *ciphertext)
{
    word block[4];
    if (misaligned(schedule, NULL, NULL, NULL)) return PQHDL_E_ALIGNMENT;
    load(block, 4, plaintext, sizeof block);
    cipher_encrypt_one((const cipher_key *)schedule, block);
    store(ciphertext, block, 4, sizeof block);
    return 0;
}

int pqhdl_two_blocks(const uint32_t *schedule, const uint8_t *plaintext, uint8_t *ciphertext)
{
    word blocks[8];
    if (misaligned(schedule, NULL, NULL, NULL)) return PQHDL_E_ALIGNMENT;
    load(blocks, 8, plaintext, sizeof blocks);
    cipher_encrypt_two((const cipher_key *)schedule, blocks);
    store(ciphertext, blocks, 8, sizeof blocks);
    return 0;
}
