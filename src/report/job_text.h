/* A job's nodes and ranks, and what a total costs, as text. */
#pragma once

#include "energy/result.h"
#include "report/grid.h"

/* Nothing unless a footprint was asked for. */
void jk_add_footprint_facts(jk_grid *grid, const jk_figures *run);

/* Each table after an empty line; nothing for a single recording. False if memory ran out. */
bool jk_job_text(const jk_result *result, bool verbose, FILE *stream);
