/* The most speed under a power budget: what `joulekit govern` does. docs/control.md says how. */
#ifndef JOULEKIT_GOVERN_H
#define JOULEKIT_GOVERN_H

#include <joulekit/jobs.h>
#include <joulekit/model.h>

typedef struct jk_govern_options {
    size_t size;
    double budget_w; /* for the result's total */
    /* The clock to turn, such as "cpu", or the values to use, as jk_settings_resolve takes them. By
     * default "gpu" or, if there is none, "cpu". */
    const char *clock;
    const jk_model *model; /* tells how power rises with the clock; may be NULL */
} jk_govern_options;

/* As jk_run, while a thread keeps the total's mean power under the budget. It corrects the sensors'
 * lag unless `run->analysis` asks for the raw method. The trace's metadata gains keys that begin
 * with "govern/". The caller frees the trace even after a failure: if the clock could not be set or
 * put back once the command had started, there is both a trace and an error. */
JK_API JK_MUST_CHECK jk_status jk_govern(const jk_session_options *session,
                                         const jk_run_options *run,
                                         const jk_govern_options *options, jk_trace **trace,
                                         int *exit_status, jk_error **error);

/* One step of that, for a controller of your own: the highest of `count` rising clocks at which the
 * work that ran as `now` says would draw at most `budget_w`, or else the lowest. `measured_w` is
 * what it drew, or NaN to trust the model. With a measurement, `now->counters` and even `model` may
 * be NULL. Gives NaN if too little is known. */
JK_API double jk_govern_choose(const jk_model *model, const jk_model_reading *now,
                               double measured_w, const double *clocks_hz, size_t count,
                               double budget_w);

#endif
