/* What an export holds: the trace as the options change it, and the columns of its samples. */
#pragma once

#include <joulekit/export.h>

#include "energy/result.h"

typedef struct jk_chosen {
    const jk_track *track;   /* in the trace that was given */
    const jk_energy *energy; /* of the whole run; NULL where `curves` is */
    const jk_curves *curves; /* NULL for a temperature, a clock and the like */
    size_t series;           /* on whose rows it is shown, or JK_NO_INDEX */
} jk_chosen;

typedef enum jk_holding {
    JK_HOLDS_READINGS,
    JK_HOLDS_RAW,
    JK_HOLDS_CORRECTED,
    JK_HOLDS_TOTAL
} jk_holding;

typedef struct jk_sample_column {
    const char *name;
    size_t channel; /* JK_NO_INDEX for the total */
    jk_holding holds;
    jk_kind kind;
    bool stored; /* these become the channel's samples when the export is read back */
} jk_sample_column;

typedef struct jk_selection {
    const jk_trace *trace;
    const jk_result *result;      /* NULL if the trace has no power */
    jk_trace *about;              /* the trace that reading it back gives, without the samples */
    JK_ARRAY(jk_chosen) channels; /* one for each track of `about` */
    JK_ARRAY(jk_sample_column) columns;
    int64_t from_ns; /* on the trace's clock */
    int64_t to_ns;
    int64_t period_ns; /* or 0 */
} jk_selection;

/* Free it even after a failure. */
JK_MUST_CHECK jk_status jk_select(jk_selection *selection, const jk_trace *trace,
                                  const jk_result *result, const jk_analysis_options *options,
                                  int64_t period_ns, jk_error **error);
void jk_selection_free(jk_selection *selection);

/* surroundings.c: the step of that which fills in all of `about` but its channels. */
void jk_select_surroundings(jk_selection *selection);

/* The nearest time within the selection's. */
static inline int64_t jk_selected_time(const jk_selection *selection, int64_t time_ns)
{
    time_ns = time_ns > selection->from_ns ? time_ns : selection->from_ns;
    return time_ns < selection->to_ns ? time_ns : selection->to_ns;
}

static inline bool jk_column_has_curve(const jk_sample_column *column)
{
    return column->holds == JK_HOLDS_RAW || column->holds == JK_HOLDS_CORRECTED;
}

/* The curve of a column of raw or corrected power. */
const jk_curve *jk_column_curve(const jk_selection *selection, const jk_sample_column *column);

/* Whether it is corrected power that needed no correction, and so equals the column before it. */
static inline bool jk_column_repeats(const jk_selection *selection, const jk_sample_column *column)
{
    return column->holds == JK_HOLDS_CORRECTED &&
           selection->channels.items[column->channel].curves->corrected.count == 0;
}

/* "ID:figure", and "ID:simulated_figure" for what was not measured. */
const char *jk_column_name(jk_names *names, const char *id, jk_origin origin, const char *figure);
