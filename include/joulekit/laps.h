/* The energy of a session while it goes on, one stretch at a time. A lap costs time in proportion
 * to its own length, however long the session has run. */
#ifndef JOULEKIT_LAPS_H
#define JOULEKIT_LAPS_H

#include <joulekit/session.h>

typedef struct jk_laps jk_laps;

/* NULL without memory. The caller frees it, and uses it only while the session runs. */
JK_API jk_laps *jk_laps_new(jk_session *session);

/* A trace whose run is the time since the lap before, or since the session began. It does not wait
 * for lagging sensors, so its intervals are wider than those of the whole session. A region that
 * began in an earlier lap may be left out, with a warning. The caller frees the trace. */
JK_API JK_MUST_CHECK jk_status jk_laps_take(jk_laps *laps, jk_trace **trace, jk_error **error);

/* NULL is fine. */
JK_API void jk_laps_free(jk_laps *laps);

#endif
