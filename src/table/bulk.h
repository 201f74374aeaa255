/* Reads long runs of plain rows straight from the input's buffer, without making cells of them. */
#pragma once

#include "table/table.h"

/* Reads up to `most` of the rows that come after `row`, and returns how many. Each column that has
 * an array in `values` gets what jk_table_number would give. It stops before the first row that is
 * more than bare numbers in those columns, which jk_table_next then reads. `line` becomes that
 * of the last row that it read. */
size_t jk_table_take_numbers(jk_table *table, double *const *values, size_t most);
