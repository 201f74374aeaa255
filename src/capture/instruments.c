#include "capture/instruments.h"

#include "base/error.h"

jk_status jk_instruments_prepare(const jk_sensors *sensors, jk_error **error)
{
    for (size_t i = 0; i < sensors->instruments.count; i++) {
        const jk_instrument *one = &sensors->instruments.items[i];
        if (one->prepare)
            JK_TRY(one->prepare(one->state, error));
    }
    return JK_OK;
}

static void start_one(void *context, size_t index)
{
    const jk_instruments *instruments = context;
    const jk_instrument *one = &instruments->sensors->instruments.items[index];
    if (one->start)
        one->start(one->state, &instruments->sink);
}

void jk_instruments_start(jk_instruments *instruments, const jk_sensors *sensors,
                          jk_recorder *recorder)
{
    *instruments =
        (jk_instruments){sensors, {&recorder->file.recording, &recorder->lock}, .running = true};
    jk_in_parallel(start_one, instruments, sensors->instruments.count);
}

void jk_instruments_arm(jk_instruments *instruments)
{
    for (size_t i = 0; instruments->running && i < instruments->sensors->instruments.count; i++) {
        const jk_instrument *one = &instruments->sensors->instruments.items[i];
        if (one->arm)
            one->arm(one->state);
        instruments->armed |= one->arm != NULL;
    }
}

void jk_instruments_note_end(jk_instruments *instruments, int64_t end_ns)
{
    instruments->run_end_ns = instruments->armed ? end_ns : 0;
}

bool jk_instruments_collect(jk_instruments *instruments)
{
    bool due = instruments->running && instruments->run_end_ns;
    for (size_t i = 0; due && i < instruments->sensors->instruments.count; i++) {
        const jk_instrument *one = &instruments->sensors->instruments.items[i];
        if (one->collect)
            one->collect(one->state, instruments->run_end_ns);
    }
    instruments->armed = false;
    instruments->run_end_ns = 0;
    return due;
}

static void stop_one(void *context, size_t index)
{
    const jk_instruments *instruments = context;
    const jk_instrument *one = &instruments->sensors->instruments.items[index];
    if (one->collect && instruments->run_end_ns)
        one->collect(one->state, instruments->run_end_ns);
    if (one->stop)
        one->stop(one->state);
}

void jk_instruments_finish(jk_instruments *instruments)
{
    if (instruments->running)
        jk_in_parallel(stop_one, instruments, instruments->sensors->instruments.count);
    instruments->running = false;
}

void jk_instruments_stop(jk_instruments *instruments)
{
    instruments->run_end_ns = 0;
    jk_instruments_finish(instruments);
}
