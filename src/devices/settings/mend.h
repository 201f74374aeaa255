/* Puts back what dead experiments have left, and tells what is still not free. */
#pragma once

#include "devices/settings/journal.h"

typedef struct jk_claim {
    const char *hardware; /* NULL for any, where a journal cannot be read */
    long pid;
    bool running; /* if not, a setting of it could not be put back */
} jk_claim;

/* Set `options` in a zeroed one. */
typedef struct jk_mending {
    jk_restore_options options;
    jk_names names;
    JK_ARRAY(jk_claim) claims;
    jk_knobs knobs;
    bool has_knobs;
} jk_mending;

/* Goes on after a failure, and returns the first. */
JK_MUST_CHECK jk_status jk_mend(jk_mending *mending, const jk_journals *journals, jk_error **error);
void jk_mending_free(jk_mending *mending);
