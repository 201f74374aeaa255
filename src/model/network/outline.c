#include <string.h>

#include "base/text.h"
#include "model/network/prediction.h"
#include "report/grid.h"

#define SMALL_SHARE 0.005

enum {
    DEEPEST_INDENT = 24
};

/* The first row past this one's descendants. */
static size_t end_of(const jk_nn_table *table, size_t row, size_t limit)
{
    size_t end = row + 1;
    while (end < limit && table->rows.items[end].parent != JK_NO_INDEX &&
           table->rows.items[end].parent >= row)
        end++;
    return end;
}

/* Whether the rows just before these are a sibling that does the same work. */
static bool repeats_sibling(const jk_nn_table *table, size_t row, size_t end)
{
    const jk_nn_row *rows = table->rows.items;
    size_t count = end - row;
    if (count == 1 || rows[row].parent == JK_NO_INDEX || row - rows[row].parent <= count ||
        rows[row - count].parent != rows[row].parent)
        return false;
    for (size_t i = row; i < end; i++)
        if (rows[i].type != rows[i - count].type || rows[i].children != rows[i - count].children ||
            rows[i].values[JK_NN_FLOPS] != rows[i - count].values[JK_NN_FLOPS])
            return false;
    return true;
}

const char *jk_nn_short_name(const jk_nn_table *table, const jk_nn_row *row)
{
    if (row->parent == JK_NO_INDEX)
        return row->name;
    const char *parent = table->rows.items[row->parent].name;
    size_t length = strlen(parent);
    bool inside = table->rows.items[row->parent].level != JK_NN_MODEL &&
                  jk_text_starts(row->name, parent) && row->name[length] == '.';
    return inside ? row->name + length + 1 : row->name;
}

void jk_nn_outline(jk_grid *grid, const jk_nn_table *table, size_t tree, const double *shares,
                   bool whole, jk_nn_add_cells *add_cells, const void *context)
{
    size_t first = table->trees.items[tree].first;
    size_t limit = first + table->trees.items[tree].count;
    size_t hidden = 0;
    for (size_t i = first; i < limit; i++) {
        const jk_nn_row *row = &table->rows.items[i];
        size_t end = whole ? i + 1 : end_of(table, i, limit);
        bool small = !whole && shares[i] < SMALL_SHARE;
        bool folded = !small && repeats_sibling(table, i, end);
        if (!small) {
            size_t depth = jk_nn_depth(table, i);
            jk_grid_left(grid, "%*s%s%s",
                         2 * (int)(depth < DEEPEST_INDENT ? depth : DEEPEST_INDENT), "",
                         jk_nn_short_name(table, row), folded ? " (as above)" : "");
            jk_grid_left(grid, "%s", row->type == row->name ? "" : row->type);
            add_cells(grid, i, context);
            jk_grid_end_row(grid);
        }
        hidden += small ? end - i : 0;
        i = small || folded ? end - 1 : i;
    }
    if (hidden) {
        jk_grid_left(grid, "(%zu under 0.5%%: --verbose)", hidden);
        jk_grid_end_row(grid);
    }
}
