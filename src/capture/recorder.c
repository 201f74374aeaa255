#include "capture/recorder.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/text.h"

/* How much a recorder that is killed can lose. */
#define FLUSH_PERIOD_NS (250 * JK_NS_PER_MS)

static int open_nameless(char *name, size_t size)
{
    const char *folder = secure_getenv("TMPDIR");
    folder = folder && *folder ? folder : "/tmp";
    int descriptor = mkostemp(jk_format(name, size, "%s/joulekit-XXXXXX", folder), O_CLOEXEC);
    int cause = errno;
    if (descriptor >= 0)
        unlink(name);
    jk_format(name, size, "a temporary recording in %s", folder);
    errno = cause;
    return descriptor;
}

jk_status jk_recorder_open(jk_recorder *recorder, const jk_session_options *options,
                           jk_error **error)
{
    char temporary[PATH_MAX];
    const char *name = options->output ? options->output : temporary;
    int descriptor = options->output ? jk_file_create(name, O_RDWR, options->overwrite,
                                                      jk_invoking_user(options->as_root))
                                     : open_nameless(temporary, sizeof temporary);
    if (descriptor < 0 && errno == EEXIST)
        return jk_fail(error, JK_ERROR_SYSTEM,
                       "Choose another name, or give --force to overwrite it.",
                       "%s: it exists already", name);
    if (descriptor < 0)
        return jk_fail(error, JK_ERROR_SYSTEM, NULL, "%s: cannot create it: %s", name,
                       jk_errno_text(errno));
    recorder->recording.descriptor = descriptor;
    recorder->opened = true;
    recorder->on_failure = options->on_failure;
    recorder->context = options->context;
    pthread_mutex_init(&recorder->lock, NULL);
    recorder->name = strdup(name);
    return recorder->name ? JK_OK : jk_fail_memory(error);
}

static jk_status check_written(const jk_recorder *recorder, jk_error **error)
{
    if (!recorder->recording.failure)
        return JK_OK;
    return jk_fail(error, JK_ERROR_SYSTEM, NULL,
                   "%s: the recording ended early, with what was written until then: %s",
                   recorder->name, jk_errno_text(recorder->recording.failure));
}

/* Of the two clocks, only the samples' runs on through a suspend. */
static void notice_suspend(jk_recorder *recorder)
{
    int64_t before_ns = jk_now_ns();
    int64_t awake_ns = jk_clock_ns(CLOCK_MONOTONIC);
    int64_t now_ns = jk_now_ns();
    /* Being held up between the reads must not pass for a suspend, now or next time. */
    int64_t slept_ns = before_ns - awake_ns - recorder->asleep_ns;
    if (recorder->drained_ns && slept_ns > 10 * JK_NS_PER_MS) {
        /* Wherever it fell since the last look, it covers this, if it was long enough. */
        jk_gap gap = {0, now_ns - slept_ns, recorder->drained_ns + slept_ns,
                      "the machine was suspended"};
        if (gap.end_ns <= gap.start_ns)
            gap = (jk_gap){0, recorder->drained_ns, now_ns, gap.cause};
        for (; gap.series < recorder->series_count; gap.series++)
            jk_recording_add_gap(&recorder->recording, &gap);
    }
    recorder->asleep_ns = now_ns - awake_ns;
    recorder->drained_ns = now_ns;
}

static void drain(jk_recorder *recorder, bool last)
{
    jk_recording *recording = jk_recorder_lock(recorder);
    notice_suspend(recorder);
    jk_inbox_drain(&recorder->inbox, recording, last);
    jk_sampler_drain(recorder->sampler, recording);
    if (last)
        jk_recording_add_end(recording);
    jk_recording_flush(recording);
    jk_error *error = NULL;
    bool report = !last && !recorder->failure_reported && check_written(recorder, &error) != JK_OK;
    recorder->failure_reported |= report;
    jk_recorder_unlock(recorder);
    if (report && recorder->on_failure)
        recorder->on_failure(error, recorder->context);
    jk_error_free(error);
}

/* Every write happens here, where the signal for a file that is too large is blocked. */
static void *run(void *context)
{
    jk_recorder *recorder = context;
    jk_bell *bell = &recorder->inbox.ring->bell;
    for (uint32_t heard = *bell; !recorder->stopping; heard = *bell) {
        drain(recorder, false);
        jk_bell_wait(bell, heard, jk_clock_ns(CLOCK_MONOTONIC) + FLUSH_PERIOD_NS);
    }
    drain(recorder, true);
    return NULL;
}

jk_status jk_recorder_start(jk_recorder *recorder, const jk_sensors *sensors, jk_ring *ring,
                            jk_error **error)
{
    recorder->inbox.ring = ring;
    recorder->series_count = sensors->trace->series.count;
    jk_recording_add_head(&recorder->recording, sensors->trace);
    JK_TRY(jk_sampler_start(sensors, &ring->bell, &recorder->sampler, error));
    return jk_thread_start(&recorder->thread, "jk-recorder", run, recorder, error);
}

jk_recording *jk_recorder_lock(jk_recorder *recorder)
{
    pthread_mutex_lock(&recorder->lock);
    return &recorder->recording;
}

void jk_recorder_unlock(jk_recorder *recorder)
{
    pthread_mutex_unlock(&recorder->lock);
}

bool jk_recorder_has_failed(jk_recorder *recorder)
{
    bool failed = jk_recorder_lock(recorder)->failure != 0;
    jk_recorder_unlock(recorder);
    return failed;
}

jk_status jk_recorder_stop(jk_recorder *recorder, jk_error **error)
{
    jk_sampler_stop(recorder->sampler);
    recorder->stopping = true;
    if (recorder->thread.running)
        jk_bell_ring(&recorder->inbox.ring->bell);
    jk_thread_join(&recorder->thread);
    return check_written(recorder, error);
}

jk_status jk_recorder_read(jk_recorder *recorder, jk_trace **trace, jk_error **error)
{
    int descriptor = recorder->recording.descriptor;
    struct stat file;
    if (fstat(descriptor, &file) != 0 || !S_ISREG(file.st_mode) ||
        lseek(descriptor, 0, SEEK_SET) != 0)
        return jk_fail(error, JK_ERROR_SYSTEM, NULL,
                       "%s: it is no regular file, so it cannot be read back for the result",
                       recorder->name);
    jk_input *input = NULL;
    JK_TRY(jk_input_from(descriptor, recorder->name, &input, error));
    *trace = jk_trace_new();
    jk_status status = *trace ? jk_recording_read(input, *trace, error) : jk_fail_memory(error);
    jk_input_close(input);
    if (status != JK_OK) {
        jk_trace_free(*trace);
        *trace = NULL;
    }
    return status;
}

void jk_recorder_close(jk_recorder *recorder)
{
    if (!recorder->opened)
        return;
    jk_status reported_by_now = jk_recorder_stop(recorder, NULL);
    (void)reported_by_now;
    jk_sampler_close(recorder->sampler);
    close(recorder->recording.descriptor);
    pthread_mutex_destroy(&recorder->lock);
    free(recorder->recording.pending.items);
    free(recorder->name);
}
