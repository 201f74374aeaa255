/* Numbers of a few digits, read eight bytes at a time. A loop over digits would be mispredicted at
 * the end of each, which takes longer than all the rest of a row. */
#pragma once

#include <endian.h>
#include <string.h>

#include "base/number.h"

#define JK_EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (unsigned char)(byte))

/* Eight bytes, the first lowest. */
static inline uint64_t jk_word_at(const char *at)
{
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return le64toh(word);
}

/* Gives the value of the digits at the start, and returns how many there are; 7 stands for more
 * too. */
static inline int jk_leading_digits(const char *at, uint64_t *value)
{
    uint64_t word = jk_word_at(at) ^ JK_EACH_BYTE('0');
    uint64_t others = ((word + JK_EACH_BYTE(0x76)) | word) & JK_EACH_BYTE(0x80);
    int count = __builtin_ctzll(others | UINT64_C(1) << 63) / 8;
    /* With zeros before them, neighbours are joined in pairs, fours and eights. */
    word = word << 8 << (56 - 8 * count);
    word = (word * 10 + (word >> 8)) & UINT64_C(0x00ff00ff00ff00ff);
    word = (word * 100 + (word >> 16)) & UINT64_C(0x0000ffff0000ffff);
    *value = (word * 10000 + (word >> 32)) & UINT32_MAX;
    return count;
}

/* The same as jk_number_scan_plain, where eight more bytes can be read after the text's end. */
static inline const char *jk_number_scan_padded(const char *text, char decimal, double *value)
{
    static const int64_t tens[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000};
    uint64_t whole = 0;
    uint64_t fraction = 0;
    int digits = jk_leading_digits(text, &whole);
    const char *at = text + digits;
    int decimals = 0;
    if (*at == decimal) {
        decimals = jk_leading_digits(at + 1, &fraction);
        at += 1 + decimals;
    }
    if (digits == 0 || digits == 7 || decimals == 7 || (*at | 0x20) == 'e')
        return jk_number_scan_plain(text, decimal, value);
    *value = (double)((int64_t)whole * tens[decimals] + (int64_t)fraction) / (double)tens[decimals];
    return at;
}
