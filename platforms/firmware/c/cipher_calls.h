/* A bare cipher's public functions, for whichever one was included before. */
#pragma once

#include "bytes.h"

typedef char schedule_fits[sizeof(cipher_key) <= PQHDL_SCHEDULE_BYTES ? 1 : -1];

/* The unit is wiped after each call, so its schedule is just the key. */
INLINE const cipher_key *key_of(const uint32_t *schedule)
{
#if PQRV_HAS_ROUNDS
    cipher_expand(NULL, schedule);
#endif
    return (const cipher_key *)schedule;
}

FUNCTION int encrypt_unaligned(const uint32_t *schedule, const uint8_t *plaintext,
                               uint8_t *ciphertext, size_t size)
{
    word blocks[8];
    if (misaligned(schedule, NULL, NULL, NULL)) return PQHDL_E_ALIGNMENT;
    load_bytes(blocks, 8, plaintext, size);
    cipher_encrypt_two(key_of(schedule), blocks, blocks);
    store_bytes(ciphertext, blocks, size);
    return 0;
}

int pqhdl_one_block(const uint32_t *schedule, const uint8_t *plaintext, uint8_t *ciphertext)
{
    if (misaligned(schedule, plaintext, ciphertext, NULL))
        return encrypt_unaligned(schedule, plaintext, ciphertext, 16);
    cipher_encrypt_one(key_of(schedule), (const word *)plaintext, (word *)ciphertext);
    return 0;
}

int pqhdl_two_blocks(const uint32_t *schedule, const uint8_t *plaintext, uint8_t *ciphertext)
{
    if (misaligned(schedule, plaintext, ciphertext, NULL))
        return encrypt_unaligned(schedule, plaintext, ciphertext, 32);
    cipher_encrypt_two(key_of(schedule), (const word *)plaintext, (word *)ciphertext);
    return 0;
}

int pqhdl_expand_key(const uint8_t *key, uint32_t *schedule)
{
    word words[CIPHER_KEY_WORDS];
    if (misaligned(schedule, NULL, NULL, NULL)) return PQHDL_E_ALIGNMENT;
    load_bytes(words, CIPHER_KEY_WORDS, key, PQHDL_KEY_BYTES);
#if PQRV_HAS_ROUNDS
    copy(schedule, words, sizeof words);
#else
    cipher_expand((cipher_key *)schedule, words);
#endif
    return 0;
}
