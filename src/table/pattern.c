#include "table/pattern.h"

#include <string.h>

#include "base/text.h"

static int folded(char c)
{
    return c >= 'A' && c <= 'Z' ? c | 0x20 : c;
}

static bool is_same(char wanted, char c)
{
    return wanted != '|' && wanted && (folded(wanted) == folded(c) || (wanted == '_' && c == ' '));
}

static const char *take_number(const char *at, const char *end, long *number)
{
    for (*number = 0; at < end && jk_is_digit(*at); at++)
        *number = *number < 100000000 ? 10 * *number + (*at - '0') : *number;
    return at;
}

/* After a mismatch only the latest star needs to take one more byte. */
static bool matches(const char *pattern, const char *at, const char *end, long *number)
{
    const char *after_star = NULL;
    const char *resume = NULL;
    while (at < end) {
        if (*pattern == '*') {
            after_star = ++pattern;
            resume = at;
        } else if (*pattern == '#' && jk_is_digit(*at)) {
            at = take_number(at, end, number);
            pattern++;
        } else if (is_same(*pattern, *at)) {
            at++;
            pattern++;
        } else if (after_star) {
            pattern = after_star;
            at = ++resume;
        } else {
            return false;
        }
    }
    pattern += strspn(pattern, "*");
    return !*pattern || *pattern == '|';
}

bool jk_pattern_matches(const char *patterns, const char *text, size_t length, long *number)
{
    while (patterns) {
        long found = -1;
        if (matches(patterns, text, text + length, &found)) {
            if (number && found >= 0)
                *number = found;
            return true;
        }
        patterns = strchr(patterns, '|');
        patterns = patterns ? patterns + 1 : NULL;
    }
    return false;
}

bool jk_is_like(const char *text, const char *patterns)
{
    return jk_pattern_matches(patterns, text, strlen(text), NULL);
}
