/* One line of a table as trimmed cells. */
#pragma once

#include "base/array.h"

enum {
    JK_MOST_COLUMNS = 4096
};

typedef struct jk_cells {
    JK_ARRAY(char *) texts; /* they point into the line */
    bool overflowed;        /* more than JK_MOST_COLUMNS, or no memory */
} jk_cells;

/* Splits the line in place. The separator ' ' stands for any run of white space. */
void jk_cells_split(jk_cells *cells, char *line, char separator);

/* Whether the line stops inside a quoted cell, which then runs on into the next line. */
bool jk_cells_run_on(const char *line, char separator);

/* "" past the last cell. */
static inline const char *jk_cell(const jk_cells *cells, size_t column)
{
    return column < cells->texts.count ? cells->texts.items[column] : "";
}

/* The number of cells up to the last that is not empty. */
size_t jk_cells_width(const jk_cells *cells);
