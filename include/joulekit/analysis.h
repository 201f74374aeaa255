/* From a trace to joules. The trace may be freed before its result, which owns whatever these
 * functions return. Functions that take an index return NULL past the last item. */
#ifndef JOULEKIT_ANALYSIS_H
#define JOULEKIT_ANALYSIS_H

#include <joulekit/trace.h>

typedef struct jk_result jk_result;

typedef enum jk_method {
    JK_METHOD_AUTO = 0, /* the fit where a channel lags, raw where it does not */
    JK_METHOD_RAW = 1,
    JK_METHOD_DERIVATIVE = 2,
    JK_METHOD_FIT = 3,
} jk_method;

typedef struct jk_analysis_options {
    size_t size;
    jk_method method;
    bool each;                    /* list each occurrence of a region on its own */
    const char *const *responses; /* "[CHANNEL=]SPEC" each, then NULL */
    const char *const *channels;  /* keep only these, by id or label, then NULL */
    const char *total;            /* "A+B": the channels that make the total */
    const char *from;             /* "1.5s" on the trace's axis, or a date and time */
    const char *to;
    const char *profile; /* a file from jk_calibration_write: responses, gains and offsets */
    size_t command;      /* 1 or 2, where jk_run had two that took turns; by default, both */
    /* The user's own figures, for jk_summary_footprint. */
    double price_per_kwh;
    const char *currency;    /* what the price is in, such as "EUR"; or NULL */
    double carbon_g_per_kwh; /* the grid's intensity, in grams of CO2e */
    double pue;              /* the facility's energy over the computers' */
} jk_analysis_options;

typedef enum jk_energy_status {
    JK_ENERGY_OK = 0,
    JK_ENERGY_PARTIAL = 1,    /* gaps were left out */
    JK_ENERGY_UNRESOLVED = 2, /* the sensor could not see it: trust the interval alone */
    JK_ENERGY_MISSING = 3,    /* no reading: the numbers are NaN */
} jk_energy_status;

/* What one channel, or the total, drew. */
typedef struct jk_energy {
    size_t size;
    const jk_channel *channel; /* NULL in a total */
    jk_origin origin;
    jk_energy_status status;
    jk_method method; /* JK_METHOD_AUTO in a total whose parts differ */
    bool in_total;
    bool shared;
    unsigned covers; /* JK_ROLE_BITs */
    unsigned lacks;  /* JK_ROLE_BITs, in a total */
    double energy_j;
    double raw_energy_j; /* before any correction */
    double mean_w;       /* over the time that was seen */
    double peak_w;
    double low_j;   /* the 95% interval */
    double high_j;  /* infinite where nothing bounds it */
    double noise_j; /* half the interval, less the errors that another run would share */
    double tolerance_pct;
    double attributed_j; /* in a region: its share when innermost regions split each instant */
    double idle_w;       /* with a baseline */
    double above_idle_j; /* with a baseline */
    double stdev_j;      /* over repeats */
    double min_j;        /* over repeats */
    double max_j;        /* over repeats */
} jk_energy;

/* A run or a region. With repeats, the figures are means per run. */
typedef struct jk_summary {
    size_t size;
    const char *name;  /* NULL for a run */
    double count;      /* occurrences */
    double unfinished; /* occurrences that were still open when the run ended */
    double start_s;    /* of a single run or occurrence */
    double duration_s;
    int exit_status;      /* of a run; -1 where there is none */
    double command_cpu_s; /* of a run: the CPU time of the measured processes */
    double machine_cpu_s; /* of a run: the CPU time of the whole machine */
    bool on_gpu;          /* a kernel, a copy or a group of them: it draws only on its GPU */
    bool grouped;         /* some of it is in a JK_KERNEL_GROUP too */
} jk_summary;

typedef struct jk_work_done {
    size_t size;
    const char *unit;
    double amount;
} jk_work_done;

/* What a total costs. It covers what the total covers, and shares its origin and its status. */
typedef struct jk_footprint {
    size_t size;
    double pue;           /* 1 unless it was given */
    double energy_kwh;    /* the total times the PUE */
    const char *currency; /* or NULL */
    double cost;          /* NaN without a price */
    double cost_low;      /* from the total's interval */
    double cost_high;
    double co2e_g; /* NaN without an intensity */
    double co2e_low_g;
    double co2e_high_g;
} jk_footprint;

/* A temperature, clock, load or the like, while the command ran. */
typedef struct jk_condition {
    size_t size;
    const jk_channel *channel;
    double mean;
    double min;
    double max;
} jk_condition;

/* `options` may be NULL. The caller frees the result. */
JK_API JK_MUST_CHECK jk_status jk_analyze(const jk_trace *trace, const jk_analysis_options *options,
                                          jk_result **result, jk_error **error);

/* NULL is fine. */
JK_API void jk_result_free(jk_result *result);

/* The whole run, or the mean of the repeats. */
JK_API const jk_summary *jk_result_summary(const jk_result *result);

/* Each of the repeats. */
JK_API const jk_summary *jk_result_run(const jk_result *result, size_t index);

JK_API const jk_condition *jk_result_condition(const jk_result *result, size_t index);
JK_API const char *jk_result_warning(const jk_result *result, size_t index);

/* Points at the corrected power of the summary's channel `index` and returns the number of points.
 * Where a counter gave it, a point is the mean since the point before. */
JK_API size_t jk_result_curve(const jk_result *result, size_t index, const double **times_s,
                              const double **power_w);

/* NULL where it is not known how the channels overlap. */
JK_API const jk_energy *jk_summary_total(const jk_summary *summary);

JK_API const jk_energy *jk_summary_channel(const jk_summary *summary, size_t index);
JK_API const jk_work_done *jk_summary_work(const jk_summary *summary, size_t index);

/* NULL without a total, and unless a price, an intensity or a PUE was given. */
JK_API const jk_footprint *jk_summary_footprint(const jk_summary *summary);

/* A run's regions, in the order in which they first began. */
JK_API const jk_summary *jk_summary_region(const jk_summary *summary, size_t index);

/* NULL if the run has no region of that name. */
JK_API const jk_summary *jk_summary_find_region(const jk_summary *summary, const char *name);

#endif
