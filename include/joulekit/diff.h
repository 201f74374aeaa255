/* Did B use more energy than A? A difference does not need its results afterwards, and owns
 * whatever these functions return; an index past the last item gives NULL. */
#ifndef JOULEKIT_DIFF_H
#define JOULEKIT_DIFF_H

#include <joulekit/report.h>

typedef struct jk_difference jk_difference;

typedef struct jk_diff_options {
    size_t size;
    const char *region; /* compare only this one */
    const char *per;    /* a unit of work, or "run"; by default, the first unit that both have */
    bool guard;         /* give a verdict on the total, or on that region */
    double limit_pct;   /* the rise that the guard allows */
} jk_diff_options;

typedef enum jk_verdict {
    JK_VERDICT_NONE = 0,   /* no guard was asked for */
    JK_VERDICT_WITHIN = 1, /* the whole interval is at or below the limit */
    JK_VERDICT_ABOVE = 2,  /* the whole interval is above it */
    JK_VERDICT_UNSURE = 3, /* too noisy to tell, or the runs are not comparable */
} jk_verdict;

typedef struct jk_change {
    size_t size;
    const char *region; /* NULL for the whole run */
    const char *unit;   /* of work that the energies are per, or NULL */
    double a_j;         /* NaN where that side lacks the region */
    double b_j;
    double change_pct;
    double low_pct; /* the 95% interval, without the errors that both runs share */
    double high_pct;
} jk_change;

/* `options` may be NULL. The caller frees the difference. */
JK_API JK_MUST_CHECK jk_status jk_diff(const jk_result *a, const jk_result *b,
                                       const jk_diff_options *options, jk_difference **difference,
                                       jk_error **error);
JK_API void jk_difference_free(jk_difference *difference);

/* The first is the one that the verdict is about. */
JK_API const jk_change *jk_difference_change(const jk_difference *difference, size_t index);
JK_API jk_verdict jk_difference_verdict(const jk_difference *difference);
JK_API const char *jk_difference_warning(const jk_difference *difference, size_t index);
JK_API JK_MUST_CHECK jk_status jk_difference_write(const jk_difference *difference,
                                                   jk_report_format format, FILE *stream,
                                                   jk_error **error);

#endif
