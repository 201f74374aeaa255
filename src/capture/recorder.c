#include "capture/recorder.h"

#include "base/error.h"

jk_status jk_recorder_open(jk_recorder *recorder, const jk_session_options *options, bool read_back,
                           jk_error **error)
{
    JK_TRY(jk_recording_file_open(&recorder->file, options, read_back, error));
    recorder->on_failure = options->on_failure;
    recorder->context = options->context;
    pthread_mutex_init(&recorder->lock, NULL);
    return JK_OK;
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
            jk_recording_add_gap(&recorder->file.recording, &gap);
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
    jk_recording_file_flush(&recorder->file, last);
    jk_error *error = NULL;
    bool report = !last && !recorder->failure_reported &&
                  jk_recording_file_check_whole(&recorder->file, &error) != JK_OK;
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
        jk_bell_wait(bell, heard,
                     jk_sampler_next_tick(recorder->sampler, recorder->flush_period_ns));
    }
    drain(recorder, true);
    return NULL;
}

jk_status jk_recorder_start(jk_recorder *recorder, const jk_sensors *sensors, jk_ring *ring,
                            jk_error **error)
{
    recorder->inbox.ring = ring;
    recorder->flush_period_ns = jk_sensors_chore_period_ns(sensors);
    recorder->series_count = sensors->trace->series.count;
    jk_recording_add_head(&recorder->file.recording, sensors->trace);
    JK_TRY(jk_sampler_start(sensors, &ring->bell, &recorder->sampler, error));
    return jk_thread_start(&recorder->thread, "jk-recorder", run, recorder, error);
}

jk_recording *jk_recorder_lock(jk_recorder *recorder)
{
    pthread_mutex_lock(&recorder->lock);
    return &recorder->file.recording;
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

void jk_recorder_stop(jk_recorder *recorder)
{
    jk_sampler_stop(recorder->sampler);
    recorder->stopping = true;
    if (recorder->thread.running)
        jk_bell_ring(&recorder->inbox.ring->bell);
    jk_thread_join(&recorder->thread);
}

void jk_recorder_close(jk_recorder *recorder)
{
    if (!recorder->file.name)
        return;
    jk_recorder_stop(recorder);
    jk_sampler_close(recorder->sampler);
    jk_recording_file_close(&recorder->file);
    pthread_mutex_destroy(&recorder->lock);
}
