/* Measures a command at every combination of parameters, clocks, caps and fans, and finds the best.
 * docs/sweep.md has the rules. */
#ifndef JOULEKIT_SWEEP_H
#define JOULEKIT_SWEEP_H

#include <joulekit/jobs.h>
#include <stdio.h>

typedef struct jk_sweep jk_sweep;

typedef enum jk_objective {
    JK_OBJECTIVE_AUTO = 0, /* time under a budget, and otherwise energy */
    JK_OBJECTIVE_ENERGY = 1,
    JK_OBJECTIVE_EDP = 2, /* energy x time */
    JK_OBJECTIVE_TIME = 3,
} jk_objective;

typedef struct jk_sweep_progress {
    size_t size;
    /* "start" of a point, "cooling", "failed" or "measured"; or "note", which is of no point. */
    const char *stage;
    const char *label;  /* of the point; or NULL */
    const char *detail; /* or NULL */
    size_t done;        /* points */
    size_t count;
    double left_s; /* NaN until a point has been timed */
} jk_sweep_progress;

/* Lists end with NULL, and may be NULL. All that it points to must last as long as the sweep. */
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): in the order that reads best
typedef struct jk_sweep_options {
    size_t size;
    /* What each point runs. In its command and its work, {NAME} stands for a parameter's value. */
    const jk_run_options *run;
    const char *const *parameters; /* "n=1,2,4" each; \, is a comma within a value */
    const char *const *clocks;     /* as for jk_settings_resolve */
    const char *const *caps;
    const char *const *fans;
    double idle_s; /* also measure an idle machine for this long, at each combination of settings */
    /* Lines for /bin/sh, before each point and after the last. They keep root under sudo. */
    const char *prepare;
    const char *cleanup;
    const char *cool;      /* "45C", or "+3C" for that much above the temperature at the start */
    double cool_timeout_s; /* by default 5 minutes */
    bool in_order;         /* do not shuffle */
    uint64_t seed;         /* of the order; by default a new one */

    /* Where finished points are kept. By default, a file in the current folder that is named after
     * the sweep, and that jk_sweep_forget removes. */
    const char *progress_file;
    bool resume;
    bool retry_failed;      /* on resuming, measure the failed points again */
    const char *recordings; /* a folder to keep each point's recording in; or NULL */

    /* The most of the session's counters in one pass. By default, as many as the chip allows. */
    unsigned per_pass;

    jk_objective objective;
    const char *per;         /* compare per unit of this work; or NULL */
    const char *region;      /* compare this region; or NULL */
    double budget_w;         /* the most mean power; or 0 */
    bool limit_slowdown;     /* to `max_slowdown_pct` */
    double max_slowdown_pct; /* against the fastest point */

    void (*on_progress)(const jk_sweep_progress *progress, void *context);
    void *context;
} jk_sweep_options;

typedef enum jk_point_status {
    JK_POINT_PENDING = 0,
    JK_POINT_MEASURED = 1,
    JK_POINT_FAILED = 2,
} jk_point_status;

/* A value and its 95% interval; NaN where there is none. It will never grow, so it has no size. */
typedef struct jk_figure {
    double value;
    double low;
    double high;
} jk_figure;

typedef struct jk_sweep_point {
    size_t size;
    const char *label; /* "n=4, gpu clock=408 MHz" */
    jk_point_status status;
    const char *reason; /* why it failed, or cannot be chosen; or NULL */
    bool idle;
    bool pareto;        /* no other point has both less time and less energy */
    bool within_limits; /* the budget and the slowdown */
    /* These are of the region and per the unit, where those were given. */
    jk_figure time_s;
    jk_figure energy_j;
    jk_figure power_w;
    jk_figure edp_js;
} jk_sweep_point;

/* Checks the options and lays out the points. It runs and changes nothing. `session` may be NULL,
 * and its `output` is not used. The caller closes the sweep. */
JK_API JK_MUST_CHECK jk_status jk_sweep_open(const jk_session_options *session,
                                             const jk_sweep_options *options, jk_sweep **sweep,
                                             jk_error **error);

/* Measures the points that are pending, once, and puts the settings back. A point that fails is no
 * failure of the sweep. After one, or a stop, the points so far can still be written. */
JK_API JK_MUST_CHECK jk_status jk_sweep_run(jk_sweep *sweep, jk_error **error);

/* In the grid's order, then the idle ones; NULL past the last. They belong to the sweep. */
JK_API const jk_sweep_point *jk_sweep_get(const jk_sweep *sweep, size_t index);

/* NULL if no point can be chosen. */
JK_API const jk_sweep_point *jk_sweep_best(const jk_sweep *sweep);

typedef enum jk_sweep_format {
    JK_SWEEP_TEXT = 0,
    JK_SWEEP_VERBOSE_TEXT = 1,
    JK_SWEEP_JSON = 2,
    JK_SWEEP_CSV = 3,
    JK_SWEEP_PARQUET = 4,
    JK_SWEEP_HTML = 5,
} jk_sweep_format;

/* By the ending: .txt, .json, .csv, .parquet or .html. */
JK_API JK_MUST_CHECK jk_status jk_sweep_format_of(const char *path, jk_sweep_format *format,
                                                  jk_error **error);

/* Before any point has run, the text is the plan. */
JK_API JK_MUST_CHECK jk_status jk_sweep_write(const jk_sweep *sweep, jk_sweep_format format,
                                              FILE *stream, jk_error **error);

/* The training table of a sweep with counters, as CSV: see training.h. Its warnings are added to
 * the sweep's. */
JK_API JK_MUST_CHECK jk_status jk_sweep_write_training(jk_sweep *sweep, bool idle_only,
                                                       FILE *stream, jk_error **error);

/* Removes the default progress file of a finished sweep. Call it once the result is safe. */
JK_API void jk_sweep_forget(jk_sweep *sweep);

/* NULL is fine. */
JK_API void jk_sweep_close(jk_sweep *sweep);

#endif
