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
    const jk_instruments *all = context;
    const jk_instrument *one = &all->sensors->instruments.items[index];
    if (one->start)
        one->start(one->state, &all->sink);
}

void jk_instruments_start(jk_instruments *all, const jk_sensors *sensors, jk_recorder *recorder)
{
    *all = (jk_instruments){sensors, {&recorder->recording, &recorder->lock}, .running = true};
    jk_in_parallel(start_one, all, sensors->instruments.count);
}

void jk_instruments_arm(jk_instruments *all)
{
    for (size_t i = 0; all->running && i < all->sensors->instruments.count; i++) {
        const jk_instrument *one = &all->sensors->instruments.items[i];
        if (one->arm)
            one->arm(one->state);
        all->armed |= one->arm != NULL;
    }
}

void jk_instruments_note_end(jk_instruments *all, int64_t end_ns)
{
    all->run_end_ns = all->armed ? end_ns : 0;
}

bool jk_instruments_collect(jk_instruments *all)
{
    bool due = all->running && all->run_end_ns;
    for (size_t i = 0; due && i < all->sensors->instruments.count; i++) {
        const jk_instrument *one = &all->sensors->instruments.items[i];
        if (one->collect)
            one->collect(one->state, all->run_end_ns);
    }
    all->armed = false;
    all->run_end_ns = 0;
    return due;
}

static void stop_one(void *context, size_t index)
{
    const jk_instruments *all = context;
    const jk_instrument *one = &all->sensors->instruments.items[index];
    if (one->collect && all->run_end_ns)
        one->collect(one->state, all->run_end_ns);
    if (one->stop)
        one->stop(one->state);
}

void jk_instruments_finish(jk_instruments *all)
{
    if (all->running)
        jk_in_parallel(stop_one, all, all->sensors->instruments.count);
    all->running = false;
}

void jk_instruments_stop(jk_instruments *all)
{
    all->run_end_ns = 0;
    jk_instruments_finish(all);
}
