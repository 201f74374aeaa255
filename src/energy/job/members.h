/* The members of a merged trace, such as a node's ranks. What each did draws only on the devices
 * that it recorded. */
#pragma once

#include "energy/analysis.h"

/* The part of the analysed time in which member `index` ran. */
jk_window jk_member_window(const jk_analysis *analysis, size_t index);

/* Fills in the time in which any member that the track serves ran, or any at all if it is NULL.
 * There is room for an interval for each member. Returns their number. */
size_t jk_members_time(const jk_analysis *analysis, const jk_track *track, jk_interval *intervals);

/* Sets `attributed_j` of one channel in every rank's run. False without memory. */
bool jk_share_among_ranks(jk_analysis *analysis, size_t channel, const jk_curve *curve);

/* Leaves each rank with its own channels, puts the ranks in order, and names those that failed. */
void jk_finish_ranks(jk_analysis *analysis);
