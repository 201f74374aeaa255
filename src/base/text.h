/* Text that is the same in every locale. */
#pragma once

#include <locale.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

locale_t jk_c_locale(void);

/* snprintf in the C locale. Both return `out`, and cut what does not fit. */
__attribute__((format(printf, 3, 0))) char *jk_vformat(char *out, size_t size, const char *format,
                                                       va_list arguments);
__attribute__((format(printf, 3, 4))) char *jk_format(char *out, size_t size, const char *format,
                                                      ...);

/* Adds `item` to the list in `out`, after `separator` unless it is the first. */
void jk_text_append(char *out, size_t size, const char *separator, const char *item);

/* Copies, writing each byte that is not UTF-8 as \xNN. Four times the length is always enough. */
char *jk_text_valid(char *out, size_t size, const char *text);

/* The same, and control characters too, which would otherwise steer a terminal. */
char *jk_text_printable(char *out, size_t size, const char *text);

/* The columns that valid UTF-8 takes on a terminal. */
size_t jk_text_width(const char *text);

/* Cuts white space off both ends, in place. */
char *jk_text_trim(char *text);

/* NULL equals only NULL. */
bool jk_text_equal(const char *a, const char *b);
bool jk_text_starts(const char *text, const char *prefix);

/* These ignore ASCII case, whatever the locale thinks of I and i. */
bool jk_text_is(const char *text, const char *word);
bool jk_text_has(const char *text, const char *part);

/* Whether `text` is one of the space-separated `words`, ignoring case. */
bool jk_text_is_one_of(const char *text, const char *words);

static inline bool jk_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool jk_is_letter(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

static inline bool jk_is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}
