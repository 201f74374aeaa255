/* A session that records into memory, and keeps only the end of its recording. */
#pragma once

#include "capture/session.h"

/* A zeroed one can be closed. For one thread at a time. */
typedef struct jk_tail {
    jk_session *session;
    bool opened;
    int incoming;                          /* what the recorder has written since it was emptied */
    int assembled;                         /* the head and the pieces, as a whole recording */
    JK_ARRAY(char) bytes;                  /* the head, then the pieces */
    size_t head_size;                      /* 0 until it has come */
    JK_ARRAY(struct jk_tail_piece) pieces; /* oldest first */
} jk_tail;

/* Returns once every sensor has been read. Close it even after a failure. */
JK_MUST_CHECK jk_status jk_tail_open(jk_tail *tail, const jk_session_options *options,
                                     jk_error **error);

/* Gives the samples and gaps from `since_ns` on, and some before, and forgets the rest. The trace
 * is NULL while nothing has been recorded. The caller frees it. */
JK_MUST_CHECK jk_status jk_tail_read(jk_tail *tail, int64_t since_ns, jk_trace **trace,
                                     jk_error **error);

void jk_tail_close(jk_tail *tail);
