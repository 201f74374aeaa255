#include "table/cells.h"

#include <csv.h>
#include <string.h>

#include "base/text.h"
#include "base/units.h"

static void add_cell(jk_cells *cells, char *start, char *end)
{
    while (start < end && jk_is_space(*start))
        start++;
    while (start < end && jk_is_space(end[-1]))
        end--;
    *end = '\0';
    if (cells->texts.count == JK_MOST_COLUMNS || !JK_PUSH(cells->texts, start))
        cells->overflowed = true;
}

static void split_plain(jk_cells *cells, char *line, char separator)
{
    for (bool more = true; more;) {
        char *end = strchrnul(line, separator);
        more = *end != '\0';
        add_cell(cells, line, end);
        line = end + 1;
    }
}

typedef struct unquoting {
    jk_cells *cells;
    char *out; /* a cell is never longer than its quoted form, so the line has room */
} unquoting;

static void take_cell(void *text, size_t length, void *context)
{
    unquoting *state = context;
    if (length)
        memcpy(state->out, text, length);
    add_cell(state->cells, state->out, state->out + length);
    state->out += length + 1;
}

static void split_quoted(jk_cells *cells, char *line, char separator)
{
    struct csv_parser parser;
    unquoting state = {cells, line};
    size_t length = strlen(line);
    csv_init(&parser, 0);
    csv_set_delim(&parser, (unsigned char)separator);
    if (csv_parse(&parser, line, length, take_cell, NULL, &state) != length)
        cells->overflowed = true;
    csv_fini(&parser, take_cell, NULL, &state);
    csv_free(&parser);
}

/* Whether a word belongs with the one before: "Power (W)", "18.8 W", "2026-03-01 10:00:00". */
static bool continues(const char *cell, const char *word, size_t length)
{
    enum {
        LONGEST_VALUE = 256
    };
    char text[16];
    jk_format(text, sizeof text, "%.*s", (int)length, word);
    if (*word == '(' || *word == '[')
        return true;
    if (!jk_is_digit(cell[*cell == '-']))
        return false;
    size_t so_far = (size_t)(word - cell);
    if (so_far > LONGEST_VALUE)
        return false;
    bool dated = strcspn(cell, " \t") >= 8 && !memchr(cell, ':', so_far);
    return (dated && strchr(text, ':')) || jk_unit_find(text) || jk_text_is_one_of(text, "am pm");
}

static char *end_of_word(char *word)
{
    char *closing = *word == '"' ? strchr(word + 1, '"') : NULL;
    return closing ? closing + 1 : word + strcspn(word, " \t");
}

static void split_words(jk_cells *cells, char *line)
{
    for (char *cell = line + strspn(line, " \t"); *cell;) {
        char *end = end_of_word(cell);
        char *next = end + strspn(end, " \t");
        while (*next && continues(cell, next, (size_t)(end_of_word(next) - next))) {
            end = end_of_word(next);
            next = end + strspn(end, " \t");
        }
        bool quoted = end - cell >= 2 && *cell == '"' && end[-1] == '"';
        add_cell(cells, cell + quoted, end - quoted);
        cell = next;
    }
}

void jk_cells_split(jk_cells *cells, char *line, char separator)
{
    cells->texts.count = 0;
    cells->overflowed = false;
    if (separator == ' ')
        split_words(cells, line);
    else if (strchr(line, '"'))
        split_quoted(cells, line, separator);
    else
        split_plain(cells, line, separator);
}

bool jk_cells_run_on(const char *line, char separator)
{
    if (separator == ' ' || !strchr(line, '"'))
        return false;
    bool inside = false;
    bool may_open = true; /* a quote in the middle of a cell is just a character */
    for (; *line; line++) {
        if (*line == '"' && (inside || may_open))
            inside = !inside;
        else if (!inside && *line != ' ')
            may_open = *line == separator;
    }
    return inside;
}

size_t jk_cells_width(const jk_cells *cells)
{
    size_t width = cells->texts.count;
    while (width && !*cells->texts.items[width - 1])
        width--;
    return width;
}
