/* The reader's side of the marker ring. It trusts nothing that it finds there. */
#pragma once

#include "marks/ring.h"
#include "trace/recording.h"

enum {
    JK_MOST_UNSEALED = 4096
};

/* Set `ring` in a zeroed one. */
typedef struct jk_inbox {
    jk_ring *ring;
    uint64_t tail;                       /* our own copy, since anyone can write to the ring's */
    uint64_t unsealed[JK_MOST_UNSEALED]; /* slots that were passed before they were finished */
    size_t unsealed_count;
    uint64_t given_up;
    uint64_t lost_recorded;
} jk_inbox;

/* Moves the marks into the recording. The `last` time, those still unfinished count as lost. */
void jk_inbox_drain(jk_inbox *inbox, jk_recording *recording, bool last);
