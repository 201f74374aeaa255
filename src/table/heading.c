#include "table/heading.h"

#include <string.h>

#include "base/text.h"
#include "table/pattern.h"

static bool is_upper(char c)
{
    return c >= 'A' && c <= 'Z';
}

static bool starts_camel_word(const char *at)
{
    return is_upper(*at) && jk_is_letter(at[-1]) && !is_upper(at[-1]);
}

static void set_label(jk_heading *heading, size_t length)
{
    while (length && strchr(" _-./,", heading->name[length - 1]))
        length--;
    if (length == 0)
        length = strlen(heading->name);
    jk_format(heading->label, sizeof heading->label, "%.*s", (int)length, heading->name);

    char *out = heading->words;
    bool boundary = false;
    for (const char *at = heading->label; *at && out + 2 < heading->words + JK_HEADING_SIZE; at++) {
        if (!jk_is_letter(*at)) {
            boundary = true;
            continue;
        }
        if (out > heading->words && (boundary || starts_camel_word(at)))
            *out++ = ' ';
        *out++ = (char)(*at | 0x20);
        boundary = false;
    }
    *out = '\0';
}

static bool take_bracketed_unit(jk_heading *heading)
{
    size_t length = strlen(heading->name);
    char closing = heading->name[length ? length - 1 : 0];
    const char *opening = strrchr(heading->name, closing == ']' ? '[' : '(');
    if (!opening || (closing != ']' && closing != ')'))
        return false;
    char inside[JK_HEADING_SIZE];
    jk_format(inside, sizeof inside, "%.*s", (int)strlen(opening) - 2, opening + 1);
    char *symbol = jk_text_trim(inside);
    heading->unit = jk_unit_find(symbol + (jk_text_starts(symbol, "in ") ? 3 : 0));
    heading->foreign_unit = !heading->unit && !jk_is_digit(*symbol);
    set_label(heading, heading->unit ? (size_t)(opening - heading->name) : length);
    return true;
}

/* "gpu_a" and "power_min" end in units only by chance. */
static bool suffix_is_meant(const jk_heading *heading, const char *suffix)
{
    if (jk_text_is(suffix, "a"))
        return jk_heading_mentions(heading, "current curr cur i");
    if (jk_text_is(suffix, "c"))
        return jk_text_has(heading->words, "temp");
    if (jk_text_is_one_of(suffix, "min h"))
        return jk_heading_mentions(heading, "time t elapsed start end duration");
    return true;
}

static bool take_suffix_unit(jk_heading *heading)
{
    const char *name = heading->name;
    /* From the left, so that "power_mW" gives mW before it could give W. */
    for (const char *at = name; *at; at++) {
        if (at > name && !strchr(" _-./,", at[-1]) && !starts_camel_word(at))
            continue;
        heading->unit = jk_unit_find(at);
        if (!heading->unit)
            continue;
        /* Oscilloscopes write "C1 in V". */
        size_t length = (size_t)(at - name);
        bool spelled_out = jk_pattern_matches("in |* in ", name, length, NULL);
        set_label(heading, spelled_out ? length - 3 : length);
        if (spelled_out || suffix_is_meant(heading, at))
            return true;
    }
    heading->unit = NULL;
    return false;
}

void jk_heading_parse(jk_heading *heading, const char *text)
{
    *heading = (jk_heading){0};
    /* numpy and gnuplot write the header as a comment. */
    jk_format(heading->name, sizeof heading->name, "%s", text + strspn(text, "# "));
    if (!take_bracketed_unit(heading) && !take_suffix_unit(heading))
        set_label(heading, strlen(heading->name));
}

void jk_heading_assume_unit(jk_heading *heading, const jk_unit *unit)
{
    const char *name = heading->name;
    size_t length = strlen(name);
    bool bracketed = length && strchr("])", name[length - 1]);
    const char *opening = bracketed ? strrchr(name, name[length - 1] == ']' ? '[' : '(') : NULL;
    if (!unit || !heading->unit || heading->unit->quantity != unit->quantity)
        heading->unit = unit;
    heading->foreign_unit = false;
    /* "PkgWatt" and "Busy%" stay whole, since that is what the tool's users call them. */
    set_label(heading, opening ? (size_t)(opening - name) : length);
}

bool jk_heading_mentions(const jk_heading *heading, const char *words)
{
    char copy[JK_HEADING_SIZE];
    char *rest = NULL;
    memcpy(copy, heading->words, sizeof copy);
    for (char *word = strtok_r(copy, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
        if (jk_text_is_one_of(word, words))
            return true;
    return false;
}

bool jk_heading_is(const jk_heading *heading, const char *name)
{
    return *name && (jk_text_is(heading->name, name) || jk_text_is(heading->label, name));
}
