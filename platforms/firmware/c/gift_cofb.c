/* GIFT-COFB, version 1. */
#include "aead.h"
#include "gift.h"

/* Shifts a big-endian number of 64 bits left, and adds the feedback if a one falls out. */
INLINE void shift_left(word *to, const word *x, uint32_t feedback)
{
    const uint32_t first = x[0], second = x[1];
    const uint32_t carried = ones_unless_zero(first & 0x80) & feedback << 24;
    to[0] = (first << 1 & 0xFEFEFEFE) | (first >> 15 & 0x010101) | (second << 17 & 0x01000000);
    to[1] = ((second << 1 & 0xFEFEFEFE) | (second >> 15 & 0x010101)) ^ carried;
}

FUNCTION void triple(word *offset, unsigned times)
{
    ROLLED while (times--) {
        word doubled[2];
        shift_left(doubled, offset, 0x1B);
        add_words(offset, doubled, 2);
    }
}

FUNCTION void run_mode(job *j)
{
    cipher_key key;
    word *y = j->tag, offset[2], block[4];
    cipher_expand(&key, j->key);
    cipher_encrypt_one(&key, j->nonce, y);
    offset[0] = y[0], offset[1] = y[1];

    ROLLED for (int is_text = 0; is_text <= (j->size != 0); is_text++) {
        for (size_t at = 0, last = 0; !last; at += 16) {
            const size_t size =
                is_text ? pass_text(j, at, block, 4, y) : take_data(j, at, block, 4);
            last = at + size == (is_text ? j->size : j->data_size);
            if (last) triple(offset, 1 + (size < 16) + 2 * !j->size);
            else shift_left(offset, offset, 0x1B);

            const uint32_t third = y[2], fourth = y[3];
            shift_left(y + 2, y, 1);
            y[0] = third ^ offset[0], y[1] = fourth ^ offset[1];
            add_words(y, block, 4);
            if (size < 16) add_byte(y, size, 0x80);
            cipher_encrypt_one(&key, y, y);
        }
    }
}
