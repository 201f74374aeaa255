/* For table.c: a table's header, and the headers that come again further down. */
#pragma once

#include "table/table.h"

/* Takes the row as the header. False without memory. */
bool jk_header_take(jk_table *table);

/* Whether the row gives the columns' units, as some tools do under the header. */
bool jk_header_take_units(jk_table *table);

/* As in nvidia-smi's "18.81 W". */
void jk_header_take_units_from_cells(jk_table *table);

/* Whether the row is a header too. If its columns differ, the rows under it are put into the first
 * header's order by jk_header_arrange. */
bool jk_header_comes_again(jk_table *table);

/* Lines the row's cells up with the headings. Without memory the row has `overflowed`. */
void jk_header_arrange(jk_table *table);
