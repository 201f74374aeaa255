/* Follows a session's recording as it grows, and gauges the channels that make its total. So the
 * governor sees just what the result will, from any sensor, and reads no device a second time. */
#pragma once

#include "capture/session.h"
#include "jobs/govern/gauge.h"

/* A zeroed one can be freed. */
typedef struct jk_feed {
    jk_session *session;
    off_t offset; /* in the recording */
    JK_ARRAY(char) bytes;
    JK_ARRAY(struct jk_feed_part) parts;
    double idle_w; /* the total's mean before it was opened */
    double step_s; /* the longest time between a part's fresh readings */
} jk_feed;

/* The session must have been recording for a moment. `analysis` may be NULL. */
JK_MUST_CHECK jk_status jk_feed_open(jk_feed *feed, jk_session *session,
                                     const jk_analysis_options *analysis, jk_error **error);

/* The total. Its times are in seconds on the samples' clock. */
jk_observation jk_feed_look(jk_feed *feed);

void jk_feed_free(jk_feed *feed);
