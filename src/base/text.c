#include "base/text.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>

static locale_t c_locale;
static locale_t utf8_locale;

static void make_c_locale(void)
{
    c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

static void make_utf8_locale(void)
{
    utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

locale_t jk_c_locale(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_c_locale);
    return c_locale;
}

char *jk_vformat(char *out, size_t size, const char *format, va_list arguments)
{
    locale_t before = uselocale(jk_c_locale());
    vsnprintf(out, size, format, arguments);
    uselocale(before);
    return out;
}

char *jk_format(char *out, size_t size, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    jk_vformat(out, size, format, arguments);
    va_end(arguments);
    return out;
}

void jk_text_append(char *out, size_t size, const char *separator, const char *item)
{
    size_t used = strlen(out);
    jk_format(out + used, size - used, "%s%s", used ? separator : "", item);
}

/* The length of the UTF-8 character at `text`, or 0 if there is none. */
static size_t decode(const char *text, unsigned *code)
{
    static const unsigned least[] = {0, 0, 0x80, 0x800, 0x10000};
    unsigned first = (unsigned char)text[0];
    *code = first;
    if (first < 0x80)
        return 1;
    if (first < 0xc0 || first > 0xf4)
        return 0;
    size_t length = 2 + (size_t)(first >= 0xe0) + (size_t)(first >= 0xf0);
    *code = first & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        unsigned next = (unsigned char)text[i];
        if ((next & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (next & 0x3f);
    }
    bool surrogate = *code >= 0xd800 && *code <= 0xdfff;
    return *code < least[length] || *code > 0x10ffff || surrogate ? 0 : length;
}

static char *escape(char *out, size_t size, const char *text, bool controls)
{
    size_t used = 0;
    while (*text) {
        unsigned code = 0;
        size_t length = decode(text, &code);
        bool control = code < 0x20 || (code >= 0x7f && code < 0xa0);
        bool escaped = length == 0 || (controls && control);
        if (used + (escaped ? 4 : length) >= size)
            break;
        if (escaped)
            snprintf(out + used, size - used, "\\x%02x", (unsigned char)*text);
        else
            memcpy(out + used, text, length);
        used += escaped ? 4 : length;
        text += escaped ? 1 : length;
    }
    out[used] = '\0';
    return out;
}

char *jk_text_valid(char *out, size_t size, const char *text)
{
    return escape(out, size, text, false);
}

char *jk_text_printable(char *out, size_t size, const char *text)
{
    return escape(out, size, text, true);
}

static size_t character_width(unsigned code)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (code < 0x300)
        return 1;
    pthread_once(&once, make_utf8_locale);
    locale_t before = uselocale(utf8_locale);
    int width = wcwidth((wchar_t)code);
    uselocale(before);
    return width < 0 ? 1 : (size_t)width;
}

size_t jk_text_width(const char *text)
{
    size_t width = 0;
    while (*text) {
        unsigned code = 0;
        size_t length = decode(text, &code);
        width += character_width(code);
        text += length ? length : 1;
    }
    return width;
}

char *jk_text_trim(char *text)
{
    while (jk_is_space(*text))
        text++;
    size_t length = strlen(text);
    while (length && jk_is_space(text[length - 1]))
        text[--length] = '\0';
    return text;
}

bool jk_text_equal(const char *a, const char *b)
{
    return a == b || (a && b && strcmp(a, b) == 0);
}

bool jk_text_starts(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool jk_text_is(const char *text, const char *word)
{
    return strcasecmp_l(text, word, jk_c_locale()) == 0;
}

bool jk_text_has(const char *text, const char *part)
{
    size_t length = strlen(part);
    for (; *text; text++)
        if (strncasecmp_l(text, part, length, jk_c_locale()) == 0)
            return true;
    return false;
}

static int lower(char c)
{
    return c >= 'A' && c <= 'Z' ? c | 0x20 : c;
}

bool jk_text_is_one_of(const char *text, const char *words)
{
    while (*words) {
        const char *at = text;
        for (; *words && *words != ' ' && lower(*words) == lower(*at); words++)
            at++;
        if (!*at && (!*words || *words == ' '))
            return true;
        while (*words && *words++ != ' ')
            continue;
    }
    return false;
}
