/* Aligned text. Whatever goes in comes out as text: nothing can steer the terminal. */
#pragma once

#include <stdio.h>

#include "base/names.h"
#include "report/terminal.h"

/* A zeroed grid is empty. */
typedef struct jk_grid {
    jk_names texts;
    JK_ARRAY(struct jk_grid_cell) cells;
    size_t rows;
    size_t column; /* the next in this row */
} jk_grid;

/* Words go to the left of their column and numbers to the right. */
__attribute__((format(printf, 2, 3))) void jk_grid_left(jk_grid *grid, const char *format, ...);
__attribute__((format(printf, 2, 3))) void jk_grid_right(jk_grid *grid, const char *format, ...);
void jk_grid_end_row(jk_grid *grid);

/* Adds a cell for each of the headings, which "|" separates. One that begins with ">" is over
 * numbers. */
void jk_grid_headings(jk_grid *grid, const char *headings);

/* For the latest cell. It shows only where the grid is written to a terminal that wants it. */
void jk_grid_style(jk_grid *grid, jk_style style);

/* A row of a name and a formatted value. */
#define JK_GRID_FACT(grid, name, ...) \
    (jk_grid_left(grid, "%s", name), jk_grid_left(grid, __VA_ARGS__), jk_grid_end_row(grid))

/* Writes and empties it. A column with nothing under its heading is left out where `headed`. False
 * if memory ran out. */
bool jk_grid_write(jk_grid *grid, bool headed, FILE *stream);

/* One line. */
__attribute__((format(printf, 2, 3))) void jk_print_line(FILE *stream, const char *format, ...);
