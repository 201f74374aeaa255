/* Analyses the tail of an endless recording, and adds each new stretch to a ledger. */
#include "jobs/live.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/sized.h"
#include "capture/tail.h"
#include "energy/ledger.h"
#include "energy/response.h"

/* Readings reach the recording, and conditions are read, four times a second. */
static const double arrival_s = 0.3;
static const double condition_step_s = 0.25;

/* Which views make the total, and whether a counter is frozen, is judged over this long. */
static const double judged_s = 5;

/* A counter whose readings fail for less than this loses nothing: the ledger waits for it. */
static const double patience_s = 3;

static const double longest_sleep_s = 1;
static const double shortest_sleep_s = 0.02;

/* How far a channel's readings have come. */
typedef struct progress {
    int64_t ready_ns;
    double waited_s; /* since that last moved */
} progress;

struct jk_live {
    jk_tail tail;
    jk_analysis_options analysis;
    double
        before_s; /* the readings that the figures for a moment depend on begin this long before */
    double after_s; /* and end this long after */
    double step_s;  /* the longest between readings */
    jk_thread thread;
    jk_bell closing;
    jk_bell news;
    _Atomic uint64_t intervals;

    pthread_mutex_t lock; /* for the tail, and all below */
    jk_ledger ledger;
    int64_t first_ns;
    int64_t updated_ns;
    progress *tracks;
    jk_error *failure;
};

/* The track whose samples give a channel's energy, or NULL. */
static const jk_track *sampled_track(const jk_trace *trace, const jk_track *track)
{
    if (!jk_channel_is_energy(&track->channel))
        return NULL;
    for (size_t depth = 0;
         track && track->formula.kind != JK_FORMULA_NONE && depth < trace->tracks.count; depth++)
        track = jk_trace_find(trace, track->formula.inputs[0]);
    return track && track->series != JK_NO_INDEX ? track : NULL;
}

static void plan(jk_live *live)
{
    const jk_session *session = live->tail.session;
    const jk_trace *sensors = session->sensors.trace;
    bool corrects = live->analysis.method != JK_METHOD_RAW;
    live->after_s = corrects ? session->settling.tail_s : 0;
    for (size_t i = 0; i < sensors->tracks.count; i++) {
        const jk_channel *channel = &sensors->tracks.items[i].channel;
        const jk_track *sampled = sampled_track(sensors, &sensors->tracks.items[i]);
        jk_response response;
        if (sampled)
            live->step_s =
                fmax(live->step_s, jk_seconds(sensors->series.items[sampled->series].period_ns));
        /* A counter's jump is spread over the updates before it. */
        if (channel->kind == JK_KIND_CUMULATIVE && channel->response &&
            jk_response_parse(channel->response, &response, NULL) == JK_OK)
            live->after_s = fmax(live->after_s, 3 * response.update_s);
    }
    live->before_s = live->after_s + 3 * live->step_s + condition_step_s;
    live->first_ns =
        session->span.start_ns + jk_nanoseconds(corrects ? session->settling.lead_in_s : 0);
}

static int64_t delay_ns(const jk_live *live)
{
    return jk_nanoseconds(arrival_s + fmax(condition_step_s, 2 * live->step_s + live->after_s));
}

/* The time of the good reading before the last, since only the next shows that one was stray. */
static int64_t settled_ns(const jk_trace *tail, const jk_track *track)
{
    const jk_series *series = &tail->series.items[track->series];
    size_t good = 0;
    for (size_t row = jk_series_count(series); row-- > 0;)
        if (isfinite(jk_track_value(track, row)) && ++good == 2)
            return jk_series_time(series, row);
    return 0;
}

/* How far the ledger may go: the delay behind now, or less while a channel's readings are late. */
static int64_t ready_until(jk_live *live, const jk_trace *tail, int64_t now_ns)
{
    /* Time for which this process was stopped is no sign that a sensor has failed. */
    double passed_s = fmin(longest_sleep_s, jk_seconds(now_ns - live->updated_ns));
    int64_t end_ns = now_ns - delay_ns(live);
    for (size_t i = 0; i < tail->tracks.count; i++) {
        const jk_track *track = sampled_track(tail, &tail->tracks.items[i]);
        if (!track)
            continue;
        progress *own = &live->tracks[i];
        int64_t ready_ns = settled_ns(tail, track) - jk_nanoseconds(live->after_s);
        own->waited_s += passed_s;
        if (ready_ns > own->ready_ns)
            *own = (progress){ready_ns, 0};
        if (own->waited_s < patience_s + 2 * live->step_s && own->ready_ns < end_ns)
            end_ns = own->ready_ns;
    }
    return end_ns;
}

static int64_t judged_from(const jk_live *live)
{
    int64_t start_ns = live->ledger.end_ns - jk_nanoseconds(judged_s);
    return start_ns > live->first_ns ? start_ns : live->first_ns;
}

static jk_status add_tail(jk_live *live, jk_trace *tail, int64_t end_ns, jk_error **error)
{
    /* Marks have no place here, and late ticks are counted from the start, not over the tail. */
    tail->spans.count = tail->regions.count = tail->work.count = 0;
    for (size_t i = 0; i < tail->series.count; i++)
        tail->series.items[i].late_ticks = 0;
    JK_TRACE_PUSH(tail, tail->spans,
                  (jk_span){JK_SPAN_RUN, judged_from(live), end_ns, .finished = true,
                            .exit_status = -1, .command_cpu_s = NAN, .machine_cpu_s = NAN});
    JK_TRY(jk_trace_check(tail, error));
    jk_result *result = NULL;
    JK_TRY(jk_analyze(tail, &live->analysis, &result, error));
    bool allocated = jk_ledger_add(&live->ledger, tail, result, end_ns);
    jk_result_free(result);
    return allocated ? JK_OK : jk_fail_memory(error);
}

/* With the lock held. However often it is asked for, it leaves the sensors' threads their time. */
static void update(jk_live *live)
{
    int64_t now_ns = jk_now_ns();
    if (live->failure || jk_seconds(now_ns - live->updated_ns) < shortest_sleep_s)
        return;
    jk_trace *tail = NULL;
    jk_status status = jk_tail_read(&live->tail, judged_from(live) - jk_nanoseconds(live->before_s),
                                    &tail, &live->failure);
    int64_t end_ns = status == JK_OK && tail ? ready_until(live, tail, now_ns) : 0;
    if (tail && end_ns > live->ledger.end_ns)
        status = add_tail(live, tail, end_ns, &live->failure);
    jk_trace_free(tail);
    live->updated_ns = now_ns;
    live->intervals = live->ledger.intervals + (status != JK_OK);
    jk_bell_ring(&live->news);
}

/* On a thread of its own, so that a reader who is held up does not make the tail grow. */
static void *follow(void *context)
{
    jk_live *live = context;
    for (bool failed = false; !live->closing && !failed;) {
        pthread_mutex_lock(&live->lock);
        update(live);
        failed = live->failure != NULL;
        double due_s = jk_seconds(live->ledger.interval_end_ns + delay_ns(live) - jk_now_ns());
        pthread_mutex_unlock(&live->lock);
        jk_pause(due_s < -shortest_sleep_s ? arrival_s / 3
                                           : fmin(longest_sleep_s, fmax(due_s, shortest_sleep_s)),
                 &live->closing, 0);
    }
    return NULL;
}

static jk_status start(jk_live *live, const jk_session_options *given_session,
                       const jk_live_options *given, jk_error **error)
{
    jk_session_options session;
    jk_live_options options;
    JK_TRY(jk_sized_copy(&session, sizeof session, given_session, error));
    JK_TRY(jk_sized_copy(&options, sizeof options, given, error));
    JK_TRY(jk_sized_copy(&live->analysis, sizeof live->analysis, session.analysis, error));
    double interval_s = options.interval_s != 0 ? options.interval_s : 1;
    if (!(interval_s >= 0.1 && interval_s <= 3600))
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "the interval must be from 100ms to 1h");
    if (session.free_run ||
        (session.period_s != 0 && !(session.period_s >= 1e-3 && session.period_s <= 60)))
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL,
                       "a live view needs a period from 1ms to 1min");
    if (session.output || live->analysis.from || live->analysis.to)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "a live view has no file, start or end");
    if (live->analysis.method == JK_METHOD_AUTO)
        live->analysis.method = JK_METHOD_RAW;
    session.analysis = &live->analysis;
    JK_TRY(jk_tail_open(&live->tail, &session, error));
    const jk_trace *sensors = live->tail.session->sensors.trace;
    plan(live);
    live->updated_ns = jk_now_ns();
    live->ledger = (jk_ledger){sensors, jk_nanoseconds(interval_s), live->first_ns, live->first_ns,
                               .interval_end_ns = live->first_ns + jk_nanoseconds(interval_s)};
    live->tracks = calloc(sensors->tracks.count + 1, sizeof *live->tracks);
    if (!live->tracks)
        return jk_fail_memory(error);
    return jk_thread_start(&live->thread, "jk-live", follow, live, error);
}

jk_status jk_live_open(const jk_session_options *session, const jk_live_options *options,
                       jk_live **live, jk_error **error)
{
    if (!live)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "jk_live_open was given NULL");
    jk_live *made = *live = calloc(1, sizeof *made);
    if (!made)
        return jk_fail_memory(error);
    pthread_mutex_init(&made->lock, NULL);
    jk_status status = start(made, session, options, error);
    if (status != JK_OK) {
        jk_live_close(made);
        *live = NULL;
    }
    return status;
}

void jk_live_close(jk_live *live)
{
    if (!live)
        return;
    jk_bell_ring(&live->closing);
    jk_thread_join(&live->thread);
    jk_tail_close(&live->tail);
    pthread_mutex_destroy(&live->lock);
    free(live->ledger.accounts.items);
    jk_trace_free(live->ledger.notes);
    free(live->tracks);
    jk_error_free(live->failure);
    free(live);
}

uint64_t jk_live_wait(jk_live *live, uint64_t known, double timeout_s)
{
    if (!live)
        return 0;
    int64_t deadline_ns = jk_clock_ns(CLOCK_MONOTONIC) + jk_nanoseconds(timeout_s);
    for (uint32_t heard = live->news;
         live->intervals <= known && jk_clock_ns(CLOCK_MONOTONIC) < deadline_ns; heard = live->news)
        jk_bell_wait(&live->news, heard, deadline_ns);
    return live->intervals;
}

jk_status jk_live_check(jk_live *live, jk_error **error)
{
    pthread_mutex_lock(&live->lock);
    const jk_error *failure = live->failure; /* which never changes once it is there */
    pthread_mutex_unlock(&live->lock);
    return failure ? jk_fail(error, jk_error_status(failure), jk_error_remedy(failure), "%s",
                             jk_error_message(failure))
                   : JK_OK;
}

jk_status jk_live_read(jk_live *live, jk_live_view **view, jk_error **error)
{
    if (!live || !view)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "jk_live_read was given NULL");
    pthread_mutex_lock(&live->lock);
    update(live);
    *view = live->failure ? NULL : jk_ledger_copy(&live->ledger);
    pthread_mutex_unlock(&live->lock);
    if (*view)
        return JK_OK;
    JK_TRY(jk_live_check(live, error));
    return jk_fail_memory(error);
}

void jk_live_restart(jk_live *live)
{
    pthread_mutex_lock(&live->lock);
    update(live);
    jk_ledger_restart(&live->ledger);
    pthread_mutex_unlock(&live->lock);
}
