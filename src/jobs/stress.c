/* Known loads, each in a region of its own; and a recording of one to calibrate on. */
#include <joulekit/marks.h>
#include <math.h>

#include "base/error.h"
#include "base/random.h"
#include "base/sized.h"
#include "capture/session.h"
#include "jobs/load.h"
#include "jobs/stop.h"

/* Lengths at random cannot lock onto a sensor's clock, and these tell every known response apart.
 */
static const double shortest_half_s = 0.03;
static const double longest_half_s = 0.4;
static const double usual_square_s = 13;

typedef struct stress {
    jk_stress_options options;
    jk_worker worker;
    jk_stop own_stop;
    jk_stop *stop;
} stress;

static jk_status burst(stress *job, const char *name, double length_s, jk_error **error)
{
    /* In slices, so that a request to stop is heard. */
    const int64_t slice_ns = 500 * JK_NS_PER_MS;
    jk_status status = JK_OK;
    jk_region region = jk_begin(name);
    int64_t until_ns = jk_now_ns() + jk_nanoseconds(length_s);
    for (int64_t now_ns;
         status == JK_OK && !job->stop->requests && (now_ns = jk_now_ns()) < until_ns;)
        status = job->worker.work(
            job->worker.state, until_ns - now_ns < slice_ns ? until_ns : now_ns + slice_ns, error);
    jk_end(region);
    return status;
}

static jk_status square_wave(stress *job, jk_error **error)
{
    uint64_t seed = job->options.seed;
    double left_s = job->options.duration_s > 0 ? job->options.duration_s : usual_square_s;
    for (bool on = true; left_s > 0 && !job->stop->requests; on = !on) {
        double length_s =
            fmin(left_s, shortest_half_s + (longest_half_s - shortest_half_s) * jk_random(&seed));
        if (on)
            JK_TRY(burst(job, "on", length_s, error));
        else
            jk_pause(length_s, &job->stop->requests, 0);
        left_s -= length_s;
    }
    return JK_OK;
}

static jk_status drive(stress *job, jk_error **error)
{
    static const char *const names[] = {"mul", "mem", "sin"};
    const jk_stress_options *options = &job->options;
    for (unsigned i = 0; i < (options->repeats ? options->repeats : 1) && !job->stop->requests;
         i++) {
        jk_pause(i ? options->pause_s : 0, &job->stop->requests, 0);
        if (options->load == JK_LOAD_SQUARE)
            JK_TRY(square_wave(job, error));
        else
            JK_TRY(burst(job, names[options->load],
                         options->duration_s > 0 ? options->duration_s : 1, error));
    }
    return JK_OK;
}

static jk_status take_options(stress *job, const jk_stress_options *given, jk_error **error)
{
    enum {
        MOST_THREADS = 4096
    };
    const jk_stress_options *options = &job->options;
    JK_TRY(jk_sized_copy(&job->options, sizeof job->options, given, error));
    job->stop = options->stop ? options->stop : &job->own_stop;
    if ((unsigned)options->load > JK_LOAD_SQUARE ||
        (unsigned)options->device > JK_LOAD_DEVICE_GPU || !(options->duration_s >= 0) ||
        !(options->pause_s >= 0) || options->threads > MOST_THREADS)
        return jk_fail(
            error, JK_ERROR_ARGUMENT, NULL,
            "a load needs a known kind and device, no negative times, and at most %d threads",
            MOST_THREADS);
    return JK_OK;
}

static jk_status open_worker(stress *job, jk_error **error)
{
    jk_load load = job->options.load == JK_LOAD_SQUARE ? JK_LOAD_MUL : job->options.load;
    if (job->options.device == JK_LOAD_DEVICE_GPU)
        return jk_cuda_worker(&job->worker, load, error);
    if (job->options.device == JK_LOAD_DEVICE_AUTO) {
        /* A GPU that is there but fails is an error: the CPU would not be what was meant. */
        jk_error *cause = NULL;
        jk_status status = jk_cuda_worker(&job->worker, load, &cause);
        if (status != JK_OK && status != JK_ERROR_SENSOR)
            jk_error_set(error, status, jk_error_remedy(cause), "%s", jk_error_message(cause));
        jk_error_free(cause);
        if (status != JK_ERROR_SENSOR)
            return status;
    }
    return jk_cpu_worker(&job->worker, load, job->options.threads, error);
}

jk_status jk_stress(const jk_stress_options *options, jk_error **error)
{
    stress job = {0};
    JK_TRY(take_options(&job, options, error));
    JK_TRY(open_worker(&job, error));
    jk_status status = drive(&job, error);
    job.worker.close(job.worker.state);
    return status;
}

/* The response is not known yet, so this is long enough for any. */
static const double quiet_s = 2;

static jk_status record(stress *job, jk_session *session, jk_trace **trace, jk_error **error)
{
    bool sensed = false;
    for (size_t i = 0; i < session->sensors.trace->tracks.count; i++) {
        const jk_channel *channel = jk_trace_channel(session->sensors.trace, i);
        sensed |= jk_channel_is_energy(channel) && channel->origin != JK_ORIGIN_ESTIMATED;
        /* A simulated board follows the CPU, and one busy core leaves the others to its sampler. */
        if (channel->origin == JK_ORIGIN_SIMULATED && job->options.device == JK_LOAD_DEVICE_AUTO) {
            job->options.device = JK_LOAD_DEVICE_CPU;
            job->options.threads += job->options.threads == 0;
        }
    }
    if (!sensed)
        return jk_fail(error, JK_ERROR_SENSOR,
                       "`joulekit list` says why; --sensor sim:tx2 tries it on a simulated board.",
                       "there is no sensor here to calibrate");
    JK_TRY(open_worker(job, error));
    jk_pause(quiet_s, &job->stop->requests, 0);
    jk_status status = drive(job, error);
    jk_pause(quiet_s, &job->stop->requests, 0);
    if (status == JK_OK && job->stop->requests)
        status = jk_fail(error, JK_ERROR_SYSTEM, NULL, "stopped before the load had finished");
    if (status == JK_OK)
        status = jk_session_stop(session, trace, error);
    job->worker.close(job->worker.state);
    return status;
}

jk_status jk_record_stress(const jk_session_options *session, const jk_stress_options *options,
                           jk_trace **trace, jk_error **error)
{
    if (!trace)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "jk_record_stress was given NULL");
    stress job = {0};
    jk_session_options how;
    jk_session *running = NULL;
    *trace = NULL;
    JK_TRY(take_options(&job, options, error));
    JK_TRY(jk_sized_copy(&how, sizeof how, session, error));
    how.no_settle = how.no_profiles = true;
    JK_TRY(jk_session_open(&how, &running, error));
    jk_status status = record(&job, running, trace, error);
    jk_session_close(running);
    return status;
}
