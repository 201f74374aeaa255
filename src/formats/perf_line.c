/* perf writes numbers in the user's locale, even where a comma also separates cells or JSON forbids
 * it. So a line is taken apart around its event, and not as a row of a table. */
#include "formats/perf_line.h"

#include <math.h>
#include <string.h>

#include "base/number.h"
#include "base/text.h"
#include "table/pattern.h"

/* Joules and seconds always have decimals, so the last mark is the decimal one. None is negative.
 */
static double read_figure(const char *text)
{
    char decimal = '.';
    for (const char *at = text; jk_is_digit(*at) || (*at && strchr(".,' \xe2\x80\xaf", *at)); at++)
        if ((*at == '.' || *at == ',') && jk_is_digit(at[1]))
            decimal = *at;
    double value = NAN;
    return jk_number_scan(text, decimal, &value) && value >= 0 && value < JK_OVERLOAD ? value : NAN;
}

static const char *json_value(const char *line, const char *key, char *out, size_t size)
{
    const char *at = strstr(line, key);
    *out = '\0';
    if (!at)
        return out;
    at += strlen(key);
    at += strspn(at, " :");
    bool quoted = *at == '"';
    return jk_format(out, size, "%.*s", (int)strcspn(at + quoted, quoted ? "\"" : ",}"),
                     at + quoted);
}

static bool read_json(const char *line, jk_perf_count *count)
{
    char text[64];
    json_value(line, "\"event\"", count->event, sizeof count->event);
    count->has_unit = jk_text_is(json_value(line, "\"unit\"", text, sizeof text), "Joules");
    count->joules = read_figure(json_value(line, "\"counter-value\"", text, sizeof text));
    count->time_s = read_figure(json_value(line, "\"interval\"", text, sizeof text));
    count->counted_s = read_figure(json_value(line, "\"event-runtime\"", text, sizeof text)) / 1e9;
    count->cpus = read_figure(json_value(line, "\"aggregate-number\"", text, sizeof text));
    if (*json_value(line, "\"cpu\"", text, sizeof text))
        jk_format(count->place, sizeof count->place, "CPU%.16s", text);
    static const char *const keys[] = {"\"socket\"", "\"die\"", "\"node\"", "\"core\""};
    for (size_t i = 0; i < JK_LENGTH(keys) && !*count->place; i++)
        json_value(line, keys[i], count->place, sizeof count->place);
    return count->has_unit || jk_text_has(count->event, "/energy-");
}

static char *find_word(char *line, const char *word)
{
    size_t length = strlen(word);
    for (char *at = line; *at; at++)
        if ((*at | 0x20) == (*word | 0x20) && strncasecmp_l(at, word, length, jk_c_locale()) == 0)
            return at;
    return NULL;
}

/* What stands between the cells just before `cell`. */
static char separator_before(const char *line, const char *cell)
{
    while (cell > line && strchr(" \"+", cell[-1]))
        cell--;
    return (char)(cell > line && strchr(",;|:\t", cell[-1]) ? cell[-1] : ' ');
}

static bool has_mark(const char *cell)
{
    return strpbrk(cell, ".,") != NULL;
}

/* [TIME] [PLACE [CPUS]] VALUE, where the value may have fallen into several cells. */
static void read_cells_before(const jk_cells *cells, char separator, jk_perf_count *count)
{
    size_t width = jk_cells_width(cells);
    size_t next = 0;
    const char *first = jk_cell(cells, 0);
    if (width > 1 && jk_is_digit(*first) &&
        (has_mark(first) || !jk_is_digit(*jk_cell(cells, 1)) ||
         (separator != ' ' && (separator != ',' || has_mark(jk_cell(cells, width - 1))))))
        count->time_s = read_figure(jk_cell(cells, next++));
    next += jk_text_is(jk_cell(cells, next), "summary");
    if (jk_is_like(jk_cell(cells, next), "S#*|N#|CPU#")) {
        jk_format(count->place, sizeof count->place, "%s", jk_cell(cells, next++));
        count->cpus = jk_is_like(count->place, "CPU#") ? 1 : read_figure(jk_cell(cells, next++));
    }
    char value[64] = "";
    for (; next < width; next++)
        jk_text_append(value, sizeof value, (char[]){separator, '\0'}, jk_cell(cells, next));
    count->joules = read_figure(value);
}

/* With -x, the first long whole number after the event is the nanoseconds that it was counted. */
static double read_counted_s(const jk_cells *cells)
{
    for (size_t i = 1; i < cells->texts.count; i++)
        if (jk_is_like(jk_cell(cells, i), "#") && strlen(jk_cell(cells, i)) > 3)
            return read_figure(jk_cell(cells, i)) / 1e9;
    return NAN;
}

bool jk_perf_read_count(char *line, jk_cells *cells, jk_perf_count *count)
{
    *count = (jk_perf_count){.joules = NAN, .time_s = NAN, .counted_s = NAN, .cpus = NAN};
    line += strspn(line, " \t");
    if (*line == '{')
        return read_json(line, count);
    char *unit = find_word(line, "Joules");
    char *event = unit ? unit + strlen("Joules") : find_word(line, "power/energy-");
    if (!event || *line == '#')
        return false;
    char *end = unit ? unit : event;
    char separator = separator_before(line, end);
    event += strspn(event, (char[]){separator, ' ', '\t', '"', '+', '\0'});
    int length = (int)strcspn(event, (char[]){separator, ' ', '\t', '"', '\0'});
    jk_format(count->event, sizeof count->event, "%.*s", length, event);
    count->has_unit = unit != NULL;
    jk_cells_split(cells, event + length, separator);
    if (separator != ' ')
        count->counted_s = read_counted_s(cells);
    end -= end > line && end[-1] == '"';
    *end = '\0';
    bool uncounted = strstr(line, "<not ");
    jk_cells_split(cells, line, separator);
    read_cells_before(cells, separator, count);
    return *count->event && (uncounted || !isnan(count->joules));
}

double jk_perf_read_elapsed_s(char *line, jk_cells *cells)
{
    char text[64];
    line += strspn(line, " \t");
    if (find_word(line, "seconds time elapsed")) {
        jk_cells_split(cells, line, ' ');
        return read_figure(jk_cell(cells, 0));
    }
    char *event = find_word(line, "duration_time");
    if (!event)
        return NAN;
    if (*line == '{')
        return read_figure(json_value(line, "\"counter-value\"", text, sizeof text)) / 1e9;
    /* As text it is grouped, and a line of elapsed seconds follows anyway. */
    char separator = separator_before(line, event);
    jk_cells_split(cells, line, separator);
    return separator == ' ' ? NAN : read_figure(jk_cell(cells, 0)) / 1e9;
}
