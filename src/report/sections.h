/* The parts of a result's text that have files of their own. */
#pragma once

#include "energy/result.h"
#include "report/grid.h"

/* Each after an empty line, unless there is nothing to list. False if memory ran out. */
bool jk_regions_text(const jk_result *result, bool verbose, FILE *stream);
bool jk_kernels_text(const jk_result *result, bool verbose, FILE *stream);

/* Rows of a name and a sparkline, for a terminal of that many columns. With 0 there are none. */
void jk_add_power_lines(jk_grid *grid, const jk_result *result, size_t columns);
