/* A timeline's regions, each with its energy. */
#pragma once

#include "export/events.h"
#include "export/lanes.h"

void jk_timeline_add_regions(jk_events *events, const jk_selection *selection,
                             const jk_slices *slices);
