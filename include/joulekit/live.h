/* Watching a machine for as long as you like, in memory that does not grow: what `joulekit top` and
 * `joulekit serve` do. The last seconds of readings are analysed as any trace is, again and again,
 * and the results are added up. The figures trail the present by a fixed delay, so that no later
 * reading can change them. */
#ifndef JOULEKIT_LIVE_H
#define JOULEKIT_LIVE_H

#include <joulekit/jobs.h>
#include <stdio.h>

typedef struct jk_live jk_live;

/* The figures at one moment. It owns whatever is got from it, and is of use only while its jk_live
 * is open. Functions that take an index return NULL past the last item. */
typedef struct jk_live_view jk_live_view;

typedef struct jk_live_options {
    size_t size;
    double interval_s; /* what a current value is the mean of; by default 1 s */
} jk_live_options;

/* A channel or the total. Values are watts, or for a condition in its quantity's unit. */
typedef struct jk_live_reading {
    size_t size;
    const jk_channel *channel; /* NULL in the total */
    jk_origin origin;
    jk_energy_status status; /* of the latest interval */
    bool in_total;
    bool shared;
    unsigned covers;       /* JK_ROLE_BITs, in the total */
    unsigned lacks;        /* JK_ROLE_BITs, in the total */
    double value;          /* the mean of the latest interval */
    double mean;           /* since the start, over the time that was seen */
    double peak;           /* the highest value so far */
    double energy_j;       /* since the start; it never falls */
    double unmeasured_s;   /* since the start; in the total, when any part was */
    const double *history; /* the latest values, oldest first */
    size_t history_count;
} jk_live_reading;

/* Starts reading, and returns at once. Either options may be NULL. No recording can be kept.
 * What `session->analysis` points at must last until it is closed. The default method there is raw,
 * since a correction adds the sensor's lag to the delay, and `from` and `to` do not apply. */
JK_API JK_MUST_CHECK jk_status jk_live_open(const jk_session_options *session,
                                            const jk_live_options *options, jk_live **live,
                                            jk_error **error);

/* NULL is fine. */
JK_API void jk_live_close(jk_live *live);

/* Returns how many intervals have ended, once that is more than `known` or the time is up. A
 * failure counts as one, and jk_live_read then gives it. Safe on any thread. */
JK_API uint64_t jk_live_wait(jk_live *live, uint64_t known, double timeout_s);

/* Energies are up to the moment, less the delay. Until the first interval has ended, there may be
 * no channels. Safe on any thread. The caller frees the view. */
JK_API JK_MUST_CHECK jk_status jk_live_read(jk_live *live, jk_live_view **view, jk_error **error);

/* NULL is fine. */
JK_API void jk_live_view_free(jk_live_view *view);

/* The time that the figures cover. */
JK_API double jk_live_view_duration_s(const jk_live_view *view);

/* NULL where it is not known how the channels overlap. */
JK_API const jk_live_reading *jk_live_view_total(const jk_live_view *view);
JK_API const jk_live_reading *jk_live_view_channel(const jk_live_view *view, size_t index);
JK_API const jk_live_reading *jk_live_view_condition(const jk_live_view *view, size_t index);

/* About the last few seconds, and safe to print. */
JK_API const char *jk_live_view_warning(const jk_live_view *view, size_t index);

/* In Prometheus's text format, version 0.0.4. */
JK_API JK_MUST_CHECK jk_status jk_live_view_write_metrics(const jk_live_view *view, FILE *stream,
                                                          jk_error **error);

typedef struct jk_top_options {
    size_t size;
    FILE *output;
    FILE *input;    /* for keys; may be NULL */
    bool plain;     /* write one table after another even on a terminal */
    unsigned count; /* end after this many updates; by default, never */
    jk_stop *stop;  /* may be NULL */
} jk_top_options;

/* Shows the figures until the user quits. On a terminal it takes the whole screen, which needs a
 * UTF-8 locale; until it returns, ncurses then handles the terminal's signals. */
JK_API JK_MUST_CHECK jk_status jk_top(jk_live *live, const jk_top_options *options,
                                      jk_error **error);

typedef struct jk_serve_options {
    size_t size;
    const char *listen; /* "HOST:PORT", or a port on loopback; by default "127.0.0.1:9779" */
    jk_stop *stop;      /* may be NULL */
    /* Called once requests are being answered, with the URL of the metrics. */
    void (*on_ready)(const char *url, void *context);
    void *context;
} jk_serve_options;

/* Answers HTTP requests for /metrics on the calling thread, until it is stopped. `options` may be
 * NULL. */
JK_API JK_MUST_CHECK jk_status jk_serve(jk_live *live, const jk_serve_options *options,
                                        jk_error **error);

#endif
