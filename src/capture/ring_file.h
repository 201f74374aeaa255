/* The private file in shared memory that holds a recorder's marker ring. */
#pragma once

#include "marks/ring.h"

/* A zeroed one is closed. */
typedef struct jk_ring_file {
    jk_ring *ring;
    int descriptor; /* for a command to inherit */
    int lock;       /* held while the recorder lives, and not inherited */
    char path[64];
    char *variable; /* "JOULEKIT_MARKS=...", with the rings of outer recorders before ours */
} jk_ring_file;

/* Also removes the files that killed recorders left behind. Close it even after a failure. */
JK_MUST_CHECK jk_status jk_ring_file_create(jk_ring_file *file, jk_error **error);
void jk_ring_file_close(jk_ring_file *file);

/* Under sudo, lets the caller's processes mark. From then on they can write anything into it. */
void jk_ring_file_give(const jk_ring_file *file, bool as_root);

/* Lets `mark --to` find it: by our process, the measured one, or the recording's descriptor. */
void jk_ring_file_announce(jk_ring_file *file, pid_t measured, int recording);

/* Writes a record to each running recorder that `to` names, and returns how many there were. */
size_t jk_ring_file_send(const char *to, const uint64_t *record);
