/* A profile: what calibration found out about some sensors. docs/formats.md describes the file. */
#pragma once

#include <jansson.h>

#include "energy/response.h"
#include "trace/trace.h"

typedef struct jk_profile_entry {
    const char *id;
    const char *label;
    const char *host;   /* or NULL */
    const char *device; /* or NULL */
    /* The built-in response at the time, or NULL. It shows the chip's settings. */
    const char *replaces;
    jk_response response;
    double constant_stdev_s;
    double delay_stdev_s;
    double step_w;
    bool metered; /* otherwise the gain is 1 and the offset 0 for want of better */
    double gain;
    double offset_w;
} jk_profile_entry;

/* A zeroed one is empty. */
typedef struct jk_profile {
    jk_names names;
    JK_ARRAY(jk_profile_entry) entries;
} jk_profile;

extern const char *const jk_response_kinds[3];

/* Adds the file's entries. */
JK_MUST_CHECK jk_status jk_profile_read(jk_profile *profile, const char *path, jk_error **error);
/* The same from a stream that the caller opens and closes. `path` is for messages. */
JK_MUST_CHECK jk_status jk_profile_load(jk_profile *profile, FILE *file, const char *path,
                                        jk_error **error);
void jk_profile_free(jk_profile *profile);

/* NULL without memory. */
json_t *jk_profile_entry_to_json(const jk_profile_entry *entry);

void jk_profile_entry_apply(const jk_profile_entry *entry, jk_channel *channel, jk_names *names);
