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

/* The top bit of each byte that is no digit, in a word from which '0' has been taken. Bytes after
 * one that is not ASCII may be marked wrongly. */
static inline uint64_t jk_non_digits(uint64_t word)
{
    return ((word + JK_EACH_BYTE(0x76)) | word) & JK_EACH_BYTE(0x80);
}

/* Of eight digits: neighbours are joined in pairs, fours and eights. */
static inline int64_t jk_digits_value(uint64_t word)
{
    word = (word * (10 << 8 | 1) >> 8) & UINT64_C(0x00ff00ff00ff00ff);
    word = (word * (100 << 16 | 1) >> 16) & UINT64_C(0x0000ffff0000ffff);
    return (int64_t)(word * (UINT64_C(10000) << 32 | 1) >> 32);
}

/* Gives the value of the digits at the start, and returns how many there are; 7 stands for more
 * too. */
static inline int jk_leading_digits(const char *at, int64_t *value)
{
    uint64_t word = jk_word_at(at) ^ JK_EACH_BYTE('0');
    int count = __builtin_ctzll(jk_non_digits(word) | UINT64_C(1) << 63) / 8;
    *value = jk_digits_value(word << 8 << (56 - 8 * count));
    return count;
}

/* Reads digits with a decimal mark among them, as far as one word holds them, and returns what
 * follows; NULL for any other text. The number is whole only if what follows ends it. */
static inline const char *jk_number_scan_word(const char *text, char decimal, double *value)
{
    static const double tens[] = {1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7};
    uint64_t word = jk_word_at(text) ^ JK_EACH_BYTE('0');
    uint64_t others = jk_non_digits(word);
    if (!others || others & 0x80)
        return NULL;
    unsigned digits = (unsigned)__builtin_ctzll(others) / 8;
    if (text[digits] != decimal) {
        *value = (double)jk_digits_value(word << (64 - 8 * digits));
        return text + digits;
    }
    uint64_t later = others & (others - 1);
    unsigned length = later ? (unsigned)__builtin_ctzll(later) / 8 : 8;
    /* The digits before the mark move up over it. */
    uint64_t up_to_mark = others ^ (others - 1);
    word ^= (word ^ word << 8) & up_to_mark;
    *value = (double)jk_digits_value(word << (64 - 8 * length)) / tens[length - digits - 1];
    return text + length;
}

/* The same as jk_number_scan_plain, where eight more bytes can be read after the text's end. */
static inline const char *jk_number_scan_padded(const char *text, char decimal, double *value)
{
    static const int64_t tens[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000};
    int64_t whole = 0;
    int64_t fraction = 0;
    int digits = jk_leading_digits(text, &whole);
    const char *at = text + digits;
    int decimals = 0;
    if (*at == decimal) {
        decimals = jk_leading_digits(at + 1, &fraction);
        at += 1 + decimals;
    }
    if (digits == 0 || digits == 7 || decimals == 7 || (*at | 0x20) == 'e')
        return jk_number_scan_plain(text, decimal, value);
    *value = (double)(whole * tens[decimals] + fraction) / (double)tens[decimals];
    return at;
}
