#include "table/moment.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

typedef struct parts {
    long date[3]; /* the numbers of the date, as they come */
    int digits[3];
    int count;
    int named_month;
    bool dotted;
    bool has_time;
    char half_day; /* 'a', 'p' or 0 */
    int64_t time_ns;
    int64_t zone_ns;
    jk_moment *moment;
} parts;

static const char *take_number(const char *at, long *value, int *digits)
{
    for (*value = 0, *digits = 0; jk_is_digit(*at) && *digits < 14; at++, ++*digits)
        *value = *value * 10 + (*at - '0');
    return at;
}

static const char *take_fraction(const char *at, int64_t *time_ns)
{
    if (!*at || !strchr(".,:", *at) || !jk_is_digit(at[1]))
        return at;
    /* After a colon come milliseconds, which some tools do not pad: 10:00:00:5 is 5 ms. */
    size_t digits = *at == ':' ? strspn(at + 1, "0123456789") : 3;
    int64_t worth = JK_NS_PER_S / (digits == 1 ? 100 : digits == 2 ? 10 : 1);
    for (at++; jk_is_digit(*at); at++)
        *time_ns += (*at - '0') * (worth /= 10);
    return at;
}

static bool set_time(parts *found, long hours, long minutes, long seconds)
{
    if (found->has_time || hours > 99999 || minutes > 59 || seconds > 60)
        return false;
    found->has_time = true;
    found->time_ns = ((hours * 60 + minutes) * 60 + seconds) * JK_NS_PER_S;
    return true;
}

/* `at` is the colon after the first number. */
static const char *take_time(const char *at, long first, parts *found)
{
    long second = 0;
    long third = 0;
    int digits = 0;
    at = take_number(at + 1, &second, &digits);
    bool has_third = digits && *at == ':';
    if (has_third)
        at = take_number(at + 1, &third, &digits);
    /* Excel shows a time with a fraction as MM:SS.f, and saves what it shows. */
    bool no_hours = !has_third && (*at == '.' || *at == ',') && jk_is_digit(at[1]);
    if (no_hours)
        found->moment->cycle_ns = 3600 * JK_NS_PER_S;
    bool valid =
        no_hours ? set_time(found, 0, first, second) : set_time(found, first, second, third);
    return valid && digits ? take_fraction(at, &found->time_ns) : NULL;
}

static const char *take_zone(const char *at, parts *found)
{
    long hours = 0;
    long minutes = 0;
    int digits = 0;
    int sign = *at == '-' ? -1 : 1;
    at = take_number(at + 1, &hours, &digits);
    if (digits == 4) {
        minutes = hours % 100;
        hours /= 100;
    } else if (*at == ':') {
        at = take_number(at + 1, &minutes, &digits);
    }
    if (hours > 14 || minutes > 59)
        return NULL;
    found->moment->has_zone = true;
    found->zone_ns = sign * (hours * 60 + minutes) * 60 * JK_NS_PER_S;
    return at;
}

static const char *take_digits(const char *at, parts *found)
{
    long value = 0;
    int digits = 0;
    at = take_number(at, &value, &digits);
    if (*at == ':')
        return take_time(at, value, found);
    if (digits == 6 && found->count == 3) /* HHMMSS */
        return set_time(found, value / 10000, value / 100 % 100, value % 100)
                   ? take_fraction(at, &found->time_ns)
                   : NULL;
    if (digits == 8 && found->count == 0) { /* YYYYMMDD */
        memcpy(found->date, (long[]){value / 10000, value / 100 % 100, value % 100},
               sizeof found->date);
        found->digits[0] = 4;
        found->count = 3;
        return at;
    }
    if (found->count == 3 || digits > 4)
        return NULL;
    found->dotted |= found->count == 0 && *at == '.';
    found->digits[found->count] = digits;
    found->date[found->count++] = value;
    return at;
}

static const char *take_word(const char *at, parts *found)
{
    static const char *const months[] = {"jan january", "feb february", "mar march",
                                         "apr april",   "may",          "jun june",
                                         "jul july",    "aug august",   "sep sept september",
                                         "oct october", "nov november", "dec december"};
    char word[16];
    size_t length = 0;
    while (jk_is_letter(*at) && length + 1 < sizeof word)
        word[length++] = *at++;
    word[length] = '\0';
    if (jk_text_is_one_of(word, "t at st nd rd th mon tue wed thu fri sat sun monday tuesday "
                                "wednesday thursday friday saturday sunday"))
        return at;
    for (int i = 0; i < 12; i++)
        if (jk_text_is_one_of(word, months[i])) {
            found->named_month = i + 1;
            return at;
        }
    if (jk_text_is_one_of(word, "am pm"))
        found->half_day = (char)(word[0] | 0x20);
    else if (jk_text_is_one_of(word, "z utc gmt"))
        found->moment->has_zone = true;
    else if (length < 3 || length > 4 || (word[length - 1] | 0x20) != 't')
        return NULL;
    /* What is left is a zone such as CET. Those names are not unique, so it is taken as local. */
    return found->has_time ? at : NULL;
}

/* timegm would do, at many times the cost of reading the rest of a row. */
static int32_t days_since_1970(long year, long month, long day)
{
    static const int before[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
    year += year < 70 ? 2000 : year < 100 ? 1900 : 0;
    if (year < 1970 || year >= 2100 || month < 1 || month > 12)
        return JK_NO_DAY;
    bool leap = year % 4 == 0; /* as it is throughout these years */
    if (day < 1 || day > before[month] - before[month - 1] + (leap && month == 2))
        return JK_NO_DAY;
    long leap_days = (year - 1969) / 4 + (leap && month > 2);
    return (int32_t)(365 * (year - 1970) + leap_days + before[month - 1] + day - 1);
}

static bool set_days(const parts *found, int32_t day[2])
{
    const long *n = found->date;
    bool year_first = found->digits[0] == 4;
    if (found->count != (found->named_month ? 2 : 3))
        return false;
    if (found->named_month) {
        day[0] = day[1] = days_since_1970(n[!year_first], found->named_month, n[year_first]);
    } else if (year_first) {
        day[0] = day[1] = days_since_1970(n[0], n[1], n[2]);
    } else {
        day[JK_DAY_FIRST] = days_since_1970(n[2], n[1], n[0]);
        day[JK_MONTH_FIRST] = found->dotted ? day[JK_DAY_FIRST] : days_since_1970(n[2], n[0], n[1]);
    }
    return day[0] != JK_NO_DAY || day[1] != JK_NO_DAY;
}

bool jk_moment_parse(const char *text, jk_moment *moment)
{
    *moment = (jk_moment){.cycle_ns = JK_NS_PER_DAY};
    parts found = {.moment = moment};
    for (const char *at = text; *at;) {
        if (jk_is_digit(*at))
            at = take_digits(at, &found);
        else if (jk_is_letter(*at))
            at = take_word(at, &found);
        else if (found.has_time && (*at == '+' || *at == '-') && jk_is_digit(at[1]))
            at = take_zone(at, &found);
        else
            at = strchr(" -/.,_[]", *at) ? at + 1 : NULL;
        if (!at)
            return false;
    }
    const int64_t half_day = JK_NS_PER_DAY / 2;
    if (found.half_day)
        found.time_ns = found.time_ns % half_day + (found.half_day == 'p' ? half_day : 0);
    moment->time_ns = found.time_ns - found.zone_ns;
    if (found.count == 0 && !found.named_month)
        return found.has_time;
    moment->cycle_ns = 0;
    return found.has_time && set_days(&found, moment->day);
}

/* The order is settled by the first date that has only one reading, or else by the first change of
 * date: a log passes midnight, it does not jump a month. Until then either gives the same times. */
static void learn_order(jk_moment_column *column, const jk_moment *moment)
{
    long distance[2];
    for (int order = 0; order < 2; order++) {
        bool exists = moment->day[order] != JK_NO_DAY && column->first.day[order] != JK_NO_DAY;
        distance[order] = exists ? labs((long)moment->day[order] - column->first.day[order]) : -1;
    }
    if (distance[0] == distance[1])
        return;
    bool day_first =
        distance[JK_MONTH_FIRST] < 0 ||
        (distance[JK_DAY_FIRST] >= 0 && distance[JK_DAY_FIRST] < distance[JK_MONTH_FIRST]);
    column->order = day_first ? JK_DAY_FIRST : JK_MONTH_FIRST;
    column->order_known = true;
}

bool jk_moment_column_next(jk_moment_column *column, const jk_moment *moment, int64_t *time_ns)
{
    if (!column->started)
        column->first = *moment;
    column->started = true;
    if (moment->cycle_ns != column->first.cycle_ns)
        return false;
    if (!column->order_known)
        learn_order(column, moment);
    int32_t day = moment->day[column->order];
    if (day == JK_NO_DAY)
        return false;
    int64_t time = (day - column->first.day[column->order]) * JK_NS_PER_DAY + moment->time_ns -
                   column->first.time_ns + column->cycles_ns;
    int64_t passed_ns = time < column->last_ns - moment->cycle_ns / 2 ? moment->cycle_ns : 0;
    if (time + passed_ns >= JK_TIME_LIMIT_NS)
        return false;
    column->cycles_ns += passed_ns;
    *time_ns = column->last_ns = time + passed_ns;
    return true;
}
