#include "table/layout.h"

#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "base/text.h"
#include "table/cells.h"
#include "table/input.h"
#include "table/moment.h"
#include "table/pattern.h"

enum {
    SAMPLE_LINES = JK_KNOWN_HEADER_WITHIN,
    ROWS_CHECKED = 8
};

typedef struct sample {
    struct {
        const char *text;
        size_t length;
        size_t number;
    } lines[SAMPLE_LINES];
    size_t count;
    char *scratch;
    jk_cells cells;
} sample;

/* A line under one separator. */
typedef struct shape {
    size_t width;
    size_t data;   /* cells that hold numbers or times */
    unsigned uses; /* as a header */
} shape;

static void take_lines(sample *head, const char *text, size_t size)
{
    size_t number = 1;
    for (const char *at = text; at < text + size && head->count < SAMPLE_LINES; at++) {
        size_t length = strcspn(at, "\r\n");
        if (strspn(at, " \t,;|\"") < length) {
            head->lines[head->count].text = at;
            head->lines[head->count].length = length;
            head->lines[head->count++].number = number;
        }
        at += length;
        at += at[0] == '\r' && at[1] == '\n';
        number += *at != '\0';
    }
}

static void split(sample *head, size_t line, char separator)
{
    memcpy(head->scratch, head->lines[line].text, head->lines[line].length);
    head->scratch[head->lines[line].length] = '\0';
    jk_line_make_plain(head->scratch);
    jk_cells_split(&head->cells, head->scratch, separator);
}

static bool is_number(const char *cell, char decimal)
{
    double value = 0;
    const char *rest = jk_number_scan(cell, decimal, &value);
    return rest && (!*rest || jk_unit_find(rest + (*rest == ' ')));
}

bool jk_cell_is_data(const char *cell)
{
    jk_moment moment;
    return is_number(cell, '.') || is_number(cell, ',') || jk_moment_parse(cell, &moment);
}

static shape shape_of(sample *head, size_t line, char separator, jk_recogniser recogniser)
{
    split(head, line, separator);
    shape found = {.width = jk_cells_width(&head->cells)};
    for (size_t i = 0; i < found.width; i++)
        found.data += jk_cell_is_data(jk_cell(&head->cells, i));
    for (size_t i = 0; i < found.width && found.data * 2 < found.width; i++) {
        jk_heading heading;
        jk_heading_parse(&heading, jk_cell(&head->cells, i));
        found.uses |= recogniser.uses(&heading, recogniser.context);
    }
    return found;
}

/* How well the line would do as the header, or as the first row of a table without one. Uses weigh
 * most, then rows of the same width below it, and then having no other line in between. */
static size_t score(const shape *shapes, size_t count, size_t line)
{
    const shape *own = &shapes[line];
    size_t uses = (size_t)__builtin_popcount(own->uses);
    size_t rows = 0;
    size_t data = 0;
    for (size_t i = line + 1; i < count && i <= line + ROWS_CHECKED; i++) {
        /* A line with three uses is a header, even if unquoted names make its rows wider. */
        bool fits =
            shapes[i].width == own->width || (uses && shapes[i].width < own->width) || uses >= 3;
        rows += shapes[i].data && fits;
        data = shapes[i].data > data && fits ? shapes[i].data : data;
    }
    if (rows == 0)
        return uses >= 2 && line + 1 == count ? uses : 0; /* a header with no rows yet */
    bool adjoins = shapes[line + 1].data > 0;
    size_t checked = count - line - 1 < ROWS_CHECKED ? count - line - 1 : ROWS_CHECKED;
    return 1000 * uses + (data > 1 ? 200U : 100U) + (uses || 2 * rows >= checked ? 20U : 0U) +
           (own->data == 0 ? 10U : 0U) + (adjoins ? 5U : 0U);
}

/* Names with spaces in them may be set apart by tabs, over rows that are set apart by spaces. */
static bool heads_words(sample *head, const shape *shapes, size_t count, size_t line,
                        jk_recogniser recogniser)
{
    if (shapes[line].width < 3 || shapes[line].data || line + 1 == count ||
        shapes[line + 1].width != 1)
        return false;
    shape row = shape_of(head, line + 1, ' ', recogniser);
    return row.width == shapes[line].width && row.data > 1;
}

static bool choose_header(sample *head, jk_recogniser recogniser, jk_layout *layout)
{
    shape shapes[JK_HEADER_WITHIN + ROWS_CHECKED];
    size_t count = head->count < JK_LENGTH(shapes) ? head->count : JK_LENGTH(shapes);
    size_t best = 0;
    for (const char *separator = "\t;,| "; *separator; separator++) {
        for (size_t line = 0; line < count; line++)
            shapes[line] = shape_of(head, line, *separator, recogniser);
        for (size_t line = 0; line < count && line < JK_HEADER_WITHIN; line++) {
            bool mixed = heads_words(head, shapes, count, line, recogniser);
            size_t points = mixed ? 1000 * (size_t)__builtin_popcount(shapes[line].uses) + 300
                                  : score(shapes, count, line);
            if (points <= best)
                continue;
            best = points;
            layout->header_separator = *separator;
            layout->separator = (char)(mixed ? ' ' : *separator);
            layout->line = head->lines[line].number;
            layout->has_header = shapes[line].uses || shapes[line].data == 0;
        }
    }
    return best > 0;
}

static const char *match_line(const char *line, size_t length, const char *patterns,
                              bool among_rows)
{
    size_t margin = strspn(line, " \t\"");
    if (margin >= length || (!among_rows && jk_is_digit(line[margin])))
        return NULL;
    return jk_pattern_matches(patterns, line + margin, length - margin, NULL) ? line + margin
                                                                              : NULL;
}

const char *jk_layout_line_like(const char *text, size_t size, const char *patterns,
                                bool among_rows)
{
    const char *found = NULL;
    size_t lines = 0;
    for (const char *at = text; !found && at < text + size && lines < SAMPLE_LINES; at++) {
        size_t length = strcspn(at, "\r\n");
        found = match_line(at, length, patterns, among_rows);
        lines += length > 0;
        at += length;
    }
    return found;
}

/* The mark that makes the most cells of the line, or else white space. */
static char likeliest_separator(sample *head, size_t line)
{
    char best = ' ';
    size_t most = 1;
    for (const char *separator = "\t;,|"; *separator; separator++) {
        split(head, line, *separator);
        if (jk_cells_width(&head->cells) > most) {
            most = jk_cells_width(&head->cells);
            best = *separator;
        }
    }
    return best;
}

/* A shell's prompt or a title may name the same columns, but has no rows of its width under it. */
static bool choose_known_header(sample *head, jk_recogniser recogniser, jk_layout *layout)
{
    enum {
        SURE = 4
    };
    int best = 0;
    for (size_t line = 0; recogniser.header && line < head->count && best < SURE; line++) {
        if (!match_line(head->lines[line].text, head->lines[line].length, recogniser.header, false))
            continue;
        char separator = likeliest_separator(head, line);
        size_t width = shape_of(head, line, separator, recogniser).width;
        int points = 1;
        if (line + 1 < head->count) {
            shape next = shape_of(head, line + 1, separator, recogniser);
            points += (next.data > 0) + 2 * (next.width == width);
        }
        if (points > best)
            *layout = (jk_layout){.has_header = true,
                                  .separator = separator,
                                  .header_separator = separator,
                                  .line = head->lines[line].number};
        best = points > best ? points : best;
    }
    return best > 0;
}

/* A log whose start was cut off has rows above the first header that is left. */
static void count_rows_above(sample *head, jk_recogniser recogniser, jk_layout *layout)
{
    size_t header = 0;
    while (head->lines[header].number < layout->line)
        header++;
    size_t width = shape_of(head, header, layout->header_separator, recogniser).width;
    for (size_t line = header; line-- > 0;) {
        shape above = shape_of(head, line, layout->separator, recogniser);
        if (above.width + 1 >= width && above.width <= width && 2 * above.data > width) {
            layout->rows_above++;
            layout->first_row_above = head->lines[line].number;
        }
    }
}

/* "0,5" and "1.234,5" can be read only one way. "1,234" and "1.234" say nothing. */
static char choose_decimal(sample *head, const jk_layout *layout)
{
    size_t points = 0;
    size_t commas = 0;
    for (size_t line = 0; line < head->count; line++) {
        if (head->lines[line].number < layout->line)
            continue;
        split(head, line, layout->separator);
        for (size_t i = 0; i < head->cells.texts.count; i++) {
            bool by_point = is_number(jk_cell(&head->cells, i), '.');
            bool by_comma = is_number(jk_cell(&head->cells, i), ',');
            points += by_point && !by_comma;
            commas += by_comma && !by_point;
        }
    }
    if (points == commas)
        return 0;
    return points > commas ? '.' : ',';
}

bool jk_layout_find(const char *text, size_t size, jk_recogniser recogniser, jk_layout *layout)
{
    *layout = (jk_layout){0};
    sample *head = calloc(1, sizeof *head);
    char *scratch = malloc(size + 1);
    bool allocated = head && scratch;
    if (allocated) {
        head->scratch = scratch;
        take_lines(head, text, size);
        layout->found = choose_known_header(head, recogniser, layout) ||
                        choose_header(head, recogniser, layout);
        if (layout->found) {
            layout->decimal = choose_decimal(head, layout);
            count_rows_above(head, recogniser, layout);
        }
        free(head->cells.texts.items);
    }
    free(scratch);
    free(head);
    return allocated;
}
