/* Instruments that stamp their samples with a clock of their own. Capture keeps the time of arrival
 * and the raw stamp of each sample, and now and then asks for the clock: a sync point. */
#pragma once

#include "trace/trace.h"

/* What the ids of those channels end with, after the instrument's own name. All are in seconds. */
#define JK_CLOCK_STAMP "/stamp"           /* in the series of the samples */
#define JK_CLOCK_SYNC "/sync"             /* NaN where the clock may have started afresh */
#define JK_CLOCK_ROUND_TRIP "/round-trip" /* of a sync point, whose time is the middle of that */

/* Moves such samples from when they arrived to when they were taken, and notes each clock's drift
 * in the metadata. A second call changes nothing. */
void jk_trace_follow_clocks(jk_trace *trace);
