/* A first look at several files: whose they are, what part each plays, and how their clocks lie. */
#pragma once

#include <joulekit/read.h>

#include "trace/merge.h"

typedef struct jk_surveyed {
    const char *path;
    jk_merge_file merge;
    const char *job; /* with its step; or NULL */
    int ranks;       /* of the job; or -1 */
    bool has_run;
    bool has_command;
    jk_calendar calendar;
    int64_t zero_ns;  /* on its own clock */
    int64_t first_ns; /* of its samples */
    size_t order;     /* among the paths */
    jk_trace *whole;  /* if it was read whole, as all are but recordings that can be opened again */
} jk_surveyed;

typedef struct jk_survey {
    jk_read_options options;
    jk_trace *notes;             /* with the common calendar and zero, and the warnings */
    JK_ARRAY(jk_surveyed) files; /* by host, and then by start */
    JK_ARRAY(int) missing_ranks;
    bool incomplete; /* a recording is missing, or holds nothing */
} jk_survey;

/* Free it in any case. */
JK_MUST_CHECK jk_status jk_survey_make(jk_survey *survey, const char *const *paths,
                                       const jk_read_options *options, jk_error **error);
void jk_survey_free(jk_survey *survey);

/* For sorting files. */
int jk_by_start(const void *a, const void *b);

/* A file's whole trace, which the caller frees. */
JK_MUST_CHECK jk_status jk_survey_read(jk_survey *survey, size_t index, jk_trace **trace,
                                       jk_error **error);

/* ranks.c: refuses a recording that is there twice, and finds the ranks that are not. */
JK_MUST_CHECK jk_status jk_survey_check_ranks(jk_survey *survey, jk_error **error);
