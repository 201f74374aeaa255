#include "table/minute.h"

#include <string.h>

#include "base/number.h"
#include "base/text.h"

/* "26" or "26.5", up to a minute. Returns where it ends, or NULL. */
static inline const char *take_seconds(const char *at, int64_t *time_ns)
{
    static const int64_t worth_ns[] = {1000000000, 100000000, 10000000, 1000000, 100000,
                                       10000,      1000,      100,      10,      1};
    if (!jk_is_digit(at[0]) || at[0] > '5' || !jk_is_digit(at[1]) || jk_is_digit(at[2]))
        return NULL;
    *time_ns = (10 * (at[0] - '0') + (at[1] - '0')) * JK_NS_PER_S;
    at += 2;
    if ((*at != '.' && *at != ',') || !jk_is_digit(at[1]))
        return at;
    uint64_t fraction = 0;
    const char *end = jk_number_scan_digits(at + 1, &fraction);
    if (end - at > 10)
        return NULL;
    *time_ns += (int64_t)fraction * worth_ns[end - at - 1];
    return end;
}

static void remember_minute(jk_minute *minute, const char *text, const jk_moment *moment)
{
    const char *colon = strchr(text, ':');
    bool has_seconds = colon && jk_is_digit(colon[1]) && jk_is_digit(colon[2]) && colon[3] == ':';
    int64_t seconds_ns = 0;
    const char *after = has_seconds ? take_seconds(colon + 4, &seconds_ns) : NULL;
    minute->length = 0;
    if (!after || *after == ':' || colon + 4 >= text + sizeof minute->before ||
        strlen(after) >= sizeof minute->after)
        return;
    minute->length = (size_t)(colon + 4 - text);
    memcpy(minute->before, text, minute->length);
    memcpy(minute->after, after, strlen(after) + 1);
    minute->start = *moment;
    minute->start.time_ns -= seconds_ns;
}

bool jk_minute_parse(jk_minute *minute, const char *text, jk_moment *moment)
{
    int64_t seconds_ns = 0;
    bool alike = minute->length && strncmp(text, minute->before, minute->length) == 0;
    const char *after = alike ? take_seconds(text + minute->length, &seconds_ns) : NULL;
    if (after && *after == *minute->after && (!*after || strcmp(after, minute->after) == 0)) {
        *moment = minute->start;
        moment->time_ns += seconds_ns;
        return true;
    }
    if (!jk_moment_parse(text, moment))
        return false;
    remember_minute(minute, text, moment);
    return true;
}
