#include "report/grid.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

enum {
    MOST_COLUMNS = 64,
    CELL_SIZE = 4096,
    WIDEST_ALIGNED = 60
};

typedef struct jk_grid_cell {
    const char *text;
    size_t row;
    size_t column;
    bool right;
    jk_style style;
} cell;

__attribute__((format(printf, 2, 0))) static const char *printable(char *out, const char *format,
                                                                   va_list arguments)
{
    char text[CELL_SIZE];
    return jk_text_printable(out, CELL_SIZE, jk_vformat(text, sizeof text, format, arguments));
}

static void add_cell(jk_grid *grid, const char *text, bool right)
{
    cell added = {jk_names_keep(&grid->texts, text), grid->rows, grid->column, right,
                  JK_STYLE_PLAIN};
    if (grid->column++ < MOST_COLUMNS && !JK_PUSH(grid->cells, added))
        grid->texts.failed = true;
}

void jk_grid_left(jk_grid *grid, const char *format, ...)
{
    char text[CELL_SIZE];
    va_list arguments;
    va_start(arguments, format);
    add_cell(grid, printable(text, format, arguments), false);
    va_end(arguments);
}

void jk_grid_right(jk_grid *grid, const char *format, ...)
{
    char text[CELL_SIZE];
    va_list arguments;
    va_start(arguments, format);
    add_cell(grid, printable(text, format, arguments), true);
    va_end(arguments);
}

void jk_grid_headings(jk_grid *grid, const char *headings)
{
    for (const char *at = headings; *at; at += *at == '|') {
        bool right = *at == '>';
        at += right;
        int length = (int)strcspn(at, "|");
        (right ? jk_grid_right : jk_grid_left)(grid, "%.*s", length, at);
        at += length;
    }
}

void jk_grid_style(jk_grid *grid, jk_style style)
{
    if (grid->cells.count)
        grid->cells.items[grid->cells.count - 1].style = style;
}

void jk_print_line(FILE *stream, const char *format, ...)
{
    char text[CELL_SIZE];
    va_list arguments;
    va_start(arguments, format);
    fprintf(stream, "%s\n", printable(text, format, arguments));
    va_end(arguments);
}

void jk_grid_end_row(jk_grid *grid)
{
    grid->rows++;
    grid->column = 0;
}

bool jk_grid_write(jk_grid *grid, bool headed, FILE *stream)
{
    size_t widths[MOST_COLUMNS] = {0};
    bool used[MOST_COLUMNS] = {false};
    const cell *cells = grid->cells.items;
    for (size_t i = 0; i < grid->cells.count; i++) {
        size_t width = jk_text_width(cells[i].text);
        used[cells[i].column] |= width > 0 && (cells[i].row > 0 || !headed);
        /* One very long name spoils only its own row. */
        if (width > widths[cells[i].column] && width <= WIDEST_ALIGNED)
            widths[cells[i].column] = width;
    }
    size_t owed = 0; /* spaces are written only once text follows them */
    for (size_t i = 0; i < grid->cells.count; i++) {
        size_t width = jk_text_width(cells[i].text);
        size_t padding = width < widths[cells[i].column] ? widths[cells[i].column] - width : 0;
        if (used[cells[i].column] && width > 0) {
            fprintf(stream, "%*s", (int)(owed + (cells[i].right ? padding : 0)), "");
            jk_terminal_put(cells[i].text, cells[i].style, stream);
            owed = 2 + (cells[i].right ? 0 : padding);
        } else if (used[cells[i].column]) {
            owed += padding + 2;
        }
        if (i + 1 == grid->cells.count || cells[i + 1].row != cells[i].row) {
            fputc('\n', stream);
            owed = 0;
        }
    }
    bool complete = !grid->texts.failed;
    jk_names_free(&grid->texts);
    free(grid->cells.items);
    *grid = (jk_grid){0};
    return complete;
}
