/* What the writers of comparisons share. */
#pragma once

#include "energy/compare/comparison.h"
#include "report/grid.h"

/* With its sign, or "-" if it is no number. */
void jk_grid_percent(jk_grid *grid, double percent);

/* rig_tables.c. False without memory. */
bool jk_rig_tables(const jk_comparison *comparison, FILE *stream);
