/* What enums are called in recordings and results. These words never change. */
#pragma once

#include <stddef.h>

typedef struct jk_words {
    const char *const *names;
    size_t count;
} jk_words;

#define JK_WORDS(...)                                                                              \
    {                                                                                              \
        (const char *const[]){__VA_ARGS__}, sizeof((const char *[]){__VA_ARGS__}) / sizeof(char *) \
    }

extern const jk_words jk_quantities;
extern const jk_words jk_kinds;
extern const jk_words jk_roles;
extern const jk_words jk_origins;
extern const jk_words jk_countings;
extern const jk_words jk_formula_kinds;
extern const jk_words jk_span_kinds;

/* NULL for a value out of range. */
const char *jk_word(const jk_words *words, unsigned value);

/* -1 for a name that is not known. */
int jk_word_value(const jk_words *words, const char *name);
