/* AES's key schedule, for whichever substitute_word is defined. */
#pragma once

#define AES_KEY_WORDS (AES_ROUNDS - 6)

FUNCTION void aes_schedule(uint32_t *words, const void *key)
{
    uint32_t constant = 1;
    copy(words, key, 4 * AES_KEY_WORDS);
    ROLLED for (unsigned n = AES_KEY_WORDS; n <= 4 * AES_ROUNDS; n += 4) {
        uint32_t x = substitute_word(words[n - 1]);
        if (n % AES_KEY_WORDS == 0) {
            x = rotate_left(x, 24) ^ constant;
            constant = constant << 1 ^ (constant >> 7) * 0x11B;
        }
        UNROLLED for (unsigned k = 0; k < 4; k++) words[n + k] = x ^= words[n + k - AES_KEY_WORDS];
    }
}
