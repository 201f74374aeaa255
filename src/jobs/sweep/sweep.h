/* A sweep from the inside. All that is known of a finished point is its record, a JSON object, so a
 * point from the progress file and one just measured go through the same code. */
#pragma once

#include <jansson.h>
#include <joulekit/settings.h>
#include <joulekit/steps.h>
#include <joulekit/sweep.h>
#include <limits.h>

#include "base/error.h"
#include "base/text.h"
#include "report/phrases.h"
#include "trace/words.h"

/* Owned strings, with NULL just past the count. */
typedef JK_ARRAY(char *) jk_texts;

/* A parameter, or settings that move together. */
typedef struct jk_dimension {
    const char *name;                /* "n", or "gpu clock" */
    jk_texts values;                 /* of a parameter */
    const jk_setting_choice *choice; /* NULL for a parameter */
    size_t count;
    size_t stride; /* points from one value to the next */
} jk_dimension;

typedef struct jk_point {
    jk_sweep_point shown;
    json_t *record;    /* a result with "status" and "reason"; NULL while it is pending */
    size_t turn;       /* its place in the order of measuring */
    unsigned attempts; /* that began and never ended */
    const char *parts; /* the channels in its total */
    double slowdown;   /* against the fastest point */
} jk_point;

typedef struct jk_progress_file {
    const char *path;
    int descriptor; /* or -1 */
    size_t whole;   /* bytes up to the end of its last whole line */
} jk_progress_file;

struct jk_sweep {
    jk_sweep_options options;
    jk_run_options run;
    jk_session_options session;
    jk_analysis_options analysis;
    jk_trace *notes; /* the warnings, and the strings that are shown */
    jk_settings *settings;
    JK_ARRAY(jk_dimension) dimensions; /* the parameters come first */
    size_t parameter_count;
    jk_point *points;
    size_t point_count;
    size_t *order;
    JK_ARRAY(jk_texts) passes; /* the counters of each; one empty pass without counters */
    const char *folder;        /* of the recordings; or NULL */
    uint64_t seed;
    double cool_c;
    bool cool_is_relative;
    jk_progress_file progress;
    bool started;
    size_t best[JK_OBJECTIVE_TIME + 1]; /* by each; JK_NO_INDEX for none */
    jk_objective objective;             /* never AUTO */
    JK_ARRAY(const char *) cautions;    /* what to know before acting on the best point */
    jk_trace *remarks;                  /* the warnings of the sweep and of its points */
};

#define jk_sweep_text(sweep, ...) jk_names_format(&(sweep)->notes->names, __VA_ARGS__)

extern const jk_words jk_point_statuses;
extern const jk_words jk_objectives;

static inline size_t jk_value_index(const jk_dimension *dimension, size_t point)
{
    return point / dimension->stride % dimension->count;
}

/* grid.c */

JK_MUST_CHECK jk_status jk_sweep_lay_out(jk_sweep *sweep, jk_error **error);
void jk_sweep_shuffle(jk_sweep *sweep);

/* As people read it. An idle point has "idle" for each parameter. */
jk_phrase jk_say_value(const jk_sweep *sweep, const jk_dimension *dimension, size_t point);
size_t jk_sweep_count(const jk_sweep *sweep, jk_point_status status);

/* arguments.c */

/* Takes the text over. False without memory, or if it is NULL. */
bool jk_texts_add(jk_texts *texts, char *text);
void jk_texts_free(jk_texts *texts);

/* What a point runs, with its values put in. */
typedef struct jk_point_run {
    jk_run_options options;
    jk_texts command;
    jk_texts work;
} jk_point_run;

/* Free it even after a failure. */
JK_MUST_CHECK jk_status jk_point_run_make(const jk_sweep *sweep, size_t point, jk_point_run *run,
                                          jk_error **error);
void jk_point_run_free(jk_point_run *run);

/* The command that has a shell run `line`, with the point's values as its arguments. */
bool jk_shell_command(const jk_sweep *sweep, size_t point, const char *line, jk_texts *command);

/* passes.c */

JK_MUST_CHECK jk_status jk_sweep_plan_passes(jk_sweep *sweep, jk_error **error);

/* recordings.c. With counters they are always kept: by default, as part of the progress. */

#define JK_RECORDINGS_SUFFIX ".recordings"

/* NULL where none are kept. */
const char *jk_recording_path(const jk_sweep *sweep, size_t point, size_t pass,
                              char path[PATH_MAX]);
bool jk_recordings_are_replaced(const jk_sweep *sweep);
JK_MUST_CHECK jk_status jk_recordings_prepare(const jk_sweep *sweep, jk_error **error);

/* Unless the user named the folder. */
void jk_recordings_remove(const jk_sweep *sweep);

/* progress.c */

/* Waits until the names in it would outlast a power cut. */
void jk_sync_folder(const char *path);

/* Names the file, and on resuming reads it. */
JK_MUST_CHECK jk_status jk_progress_read(jk_sweep *sweep, jk_error **error);
JK_MUST_CHECK jk_status jk_progress_open(jk_sweep *sweep, jk_error **error);

/* `event` is "began", "stopped" or "ended". A failure is a warning, and ends the file. */
void jk_progress_add(jk_sweep *sweep, const char *event, size_t point);

/* record.c */

/* Each gives the point its record. False without memory. */
bool jk_point_record(jk_point *point, const jk_result *result, const char *failure);
bool jk_point_adopt(jk_point *point, json_t *record);

/* Adds a later pass's counters and warnings to the record. False without memory. */
bool jk_point_add_pass(jk_point *point, const jk_result *result);

/* Its figures, and the reason why they cannot be compared, if there is one. */
void jk_point_assess(jk_sweep *sweep, jk_point *point);

const char *jk_point_origin(const jk_point *point);

/* choose.c */

JK_MUST_CHECK jk_status jk_sweep_choose(jk_sweep *sweep, jk_error **error);

/* Whether the point may be chosen, and its interval overlaps that of the best. */
bool jk_ties_best(const jk_sweep *sweep, size_t point);

static inline bool jk_is_comparable(const jk_point *point)
{
    return point->shown.status == JK_POINT_MEASURED && !point->shown.reason && !point->shown.idle;
}

/* measure.c */

void jk_sweep_tell(const jk_sweep *sweep, const char *note);

/* wording.c */

jk_phrase jk_say_command(const char *const *arguments);
jk_phrase jk_say_goal(const jk_sweep *sweep, jk_objective objective);
jk_phrase jk_say_figures(const jk_sweep *sweep, const jk_sweep_point *point);
jk_phrase jk_say_interval(const jk_figure *figure, jk_quantity quantity);
jk_phrase jk_say_standing(const jk_sweep *sweep, size_t point);
jk_phrase jk_say_basis(const jk_sweep *sweep);
jk_shown jk_say_edp(double edp_js);

/* The forms. The first two are false without memory. */
bool jk_sweep_write_text(const jk_sweep *sweep, bool verbose, FILE *stream);
bool jk_sweep_write_json(const jk_sweep *sweep, FILE *stream);
JK_MUST_CHECK jk_status jk_sweep_write_table(const jk_sweep *sweep, jk_sweep_format format,
                                             FILE *stream, jk_error **error);
JK_MUST_CHECK jk_status jk_sweep_write_page(const jk_sweep *sweep, FILE *stream, jk_error **error);

/* json.c: what the sweep varies and how it measures, which resuming must not change. */
json_t *jk_sweep_describe(const jk_sweep *sweep);
