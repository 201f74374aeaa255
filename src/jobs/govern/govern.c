/* Runs a command while a thread turns a clock to keep it under a power budget. */
#include <joulekit/govern.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/sized.h"
#include "base/text.h"
#include "devices/settings/knob.h"
#include "jobs/govern/controller.h"
#include "jobs/govern/feed.h"
#include "jobs/run.h"

static const double shortest_tick_s = 0.04;
static const double patience_s = 1; /* with readings that do not come */

typedef struct level {
    double hertz;
    size_t index; /* in the choice */
} level;

typedef struct governor {
    jk_govern_options options;
    jk_run_options run;
    jk_settings *settings;
    const jk_setting_choice *choice;
    level *levels; /* rising */
    jk_power_parts *parts;
    jk_controller controller;
    jk_feed feed;
    jk_thread thread;
    jk_bell ending;
    jk_error *failure; /* the thread's */
    /* Over the time for which it governed. */
    double time_s;
    double cycles;
    double blind_s;
    double too_hungry_s; /* over the budget at the lowest clock */
    unsigned long changes;
} governor;

static double now_s(void)
{
    return jk_seconds(jk_now_ns());
}

static bool has_gpu_clock(const jk_settings *settings)
{
    const jk_setting *setting = NULL;
    for (size_t i = 0; (setting = jk_settings_get(settings, i)); i++)
        if (setting->kind == JK_SETTING_CLOCK && strcmp(setting->group, "gpu") == 0)
            return true;
    return false;
}

static int by_clock(const void *a, const void *b)
{
    return JK_COMPARE(((const level *)a)->hertz, ((const level *)b)->hertz);
}

static jk_status choose_levels(governor *own, jk_error **error)
{
    char all[256];
    const char *clock = own->options.clock;
    clock = clock ? clock : has_gpu_clock(own->settings) ? "gpu" : "cpu";
    clock = strchr(clock, '=') ? clock : jk_format(all, sizeof all, "%s=all", clock);
    JK_TRY(jk_settings_resolve(own->settings, JK_SETTING_CLOCK, clock, &own->choice, error));
    size_t count = own->choice->value_count;
    own->levels = calloc(count, sizeof *own->levels);
    own->parts = calloc(count, sizeof *own->parts);
    if (!own->levels || !own->parts)
        return jk_fail_memory(error);
    for (size_t i = 0; i < count; i++)
        own->levels[i] = (level){own->choice->values[i], i};
    jk_sort(own->levels, count, sizeof *own->levels, by_clock);
    for (size_t i = 0; i < count; i++) {
        own->parts[i] =
            jk_forecast(own->options.model, &(jk_model_reading){0}, own->levels[i].hertz);
        if (!(own->parts[i].dynamic_w > 0))
            return jk_fail(error, JK_ERROR_INPUT, "Fit it on a table that spans these clocks.",
                           "the model does not tell the power at %s",
                           jk_setting_show(JK_SETTING_CLOCK, own->levels[i].hertz).text);
    }
    own->controller = (jk_controller){own->options.budget_w, own->parts, count,
                                      .modelled = own->options.model != NULL};
    return JK_OK;
}

/* The model's choice for its usual work; or else the middle, which is seldom far off. */
static size_t first_level(const governor *own)
{
    size_t count = own->controller.level_count;
    return own->options.model ? jk_forecast_highest(own->parts, count, 1, own->options.budget_w)
                              : (count - 1) / 2;
}

static jk_status set_level(governor *own, size_t number, jk_error **error)
{
    return jk_settings_apply(own->settings, own->choice, own->levels[number].index, error);
}

static void *govern(void *context)
{
    governor *own = context;
    double tick_s = fmax(shortest_tick_s, own->feed.step_s);
    size_t set = own->controller.level;
    for (double last_s = now_s(); !own->ending;) {
        jk_pause(tick_s, &own->ending, 0);
        jk_observation seen = jk_feed_look(&own->feed);
        double length_s = now_s() - last_s;
        bool blind = seen.age_s > patience_s + 3 * own->feed.step_s;
        last_s += length_s;
        own->time_s += length_s;
        own->cycles += length_s * own->levels[set].hertz;
        own->blind_s += blind ? length_s : 0;
        own->too_hungry_s += set == 0 && seen.power_w > own->options.budget_w ? length_s : 0;
        if (own->ending || (isnan(seen.power_w) && !blind))
            continue;
        if (blind)
            seen.power_w = seen.energy_j = NAN;
        size_t wanted = jk_controller_step(&own->controller, seen, last_s);
        if (wanted != set && set_level(own, wanted, &own->failure) == JK_OK) {
            set = wanted;
            own->changes++;
        }
    }
    return NULL;
}

static jk_sink sink_of(jk_session *session)
{
    return (jk_sink){&session->recorder.file.recording, &session->recorder.lock};
}

static jk_status begin(void *context, jk_session *session, jk_error **error)
{
    governor *own = context;
    jk_sink sink = sink_of(session);
    /* Long enough to tell a frozen counter, and the power at rest. */
    jk_pause(fmax(0.3, 3 * session->settling.update_s) - session->settling.lead_in_s, NULL, 0);
    JK_TRY(jk_feed_open(&own->feed, session, own->run.analysis, error));
    size_t first = first_level(own);
    JK_TRY(set_level(own, first, error));
    /* A machine that is busy already must not pass for one that no clock could bring down. */
    double rest_w = fmin(own->feed.idle_w, 0.8 * own->options.budget_w);
    own->controller.other_w = fmax(0, rest_w - own->parts[own->controller.level_count - 1].base_w);
    jk_feed_look(&own->feed);
    jk_controller_start(&own->controller, first, now_s());
    jk_sink_fact(&sink, "govern", "budget_w", "%.10g", own->options.budget_w);
    jk_sink_fact(&sink, "govern", "clock", "%s", own->choice->target);
    jk_sink_fact(&sink, "govern", "first_clock_hz", "%.0f", own->levels[first].hertz);
    return jk_thread_start(&own->thread, "jk-governor", govern, own, error);
}

static void warn_of_model(const governor *own, const jk_sink *sink)
{
    for (size_t i = 0; own->options.model && i < own->controller.level_count; i++)
        if (!jk_forecast_was_trained_at(own->options.model, own->levels[i].hertz)) {
            jk_sink_warn(sink, "the model's training did not reach %s: is it this device's?",
                         jk_setting_show(JK_SETTING_CLOCK, own->levels[i].hertz).text);
            return;
        }
}

static void end(void *context, jk_session *session)
{
    governor *own = context;
    jk_sink sink = sink_of(session);
    jk_bell_ring(&own->ending);
    jk_thread_join(&own->thread);
    if (own->time_s > 0)
        jk_sink_fact(&sink, "govern", "mean_clock_hz", "%.0f", own->cycles / own->time_s);
    jk_sink_fact(&sink, "govern", "changes", "%lu", own->changes);
    if (own->too_hungry_s > fmax(0.5, 0.05 * own->time_s))
        jk_sink_warn(&sink, "the budget of %s could not be held: for %s, even %s drew more",
                     jk_show(own->options.budget_w, JK_QUANTITY_POWER).text,
                     jk_show(own->too_hungry_s, JK_QUANTITY_TIME).text,
                     jk_setting_show(JK_SETTING_CLOCK, own->levels[0].hertz).text);
    if (own->blind_s > 0)
        jk_sink_warn(&sink, "for %s the governor had no readings, and took the lowest clock",
                     jk_show(own->blind_s, JK_QUANTITY_TIME).text);
    if (own->failure)
        jk_sink_warn(&sink, "the budget may not have been held: %s",
                     jk_error_message(own->failure));
    warn_of_model(own, &sink);
    for (size_t i = 0; jk_settings_warning(own->settings, i); i++)
        jk_sink_warn(&sink, "%s", jk_settings_warning(own->settings, i));
}

static jk_status run_governed(governor *own, const jk_session_options *session, jk_trace **trace,
                              int *exit_status, jk_error **error)
{
    if (!(own->options.budget_w > 0 && isfinite(own->options.budget_w)))
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "the budget must be above zero");
    if (own->options.model && !jk_forecast_knows_clocks(own->options.model))
        return jk_fail(error, JK_ERROR_INPUT, "Fit it on a table with several clocks.",
                       "the model does not tell how power changes with the clock");
    JK_TRY(jk_settings_open(session, &own->settings, error));
    JK_TRY(choose_levels(own, error));
    JK_TRY(jk_settings_hold(own->settings, own->choice, error));
    JK_TRY(jk_run_beside(session, &own->run, &(jk_companion){begin, end, own}, trace, exit_status,
                         error));
    JK_TRY(jk_settings_restore(own->settings, error));
    return own->failure
               ? jk_fail(error, jk_error_status(own->failure), jk_error_remedy(own->failure), "%s",
                         jk_error_message(own->failure))
               : JK_OK;
}

jk_status jk_govern(const jk_session_options *session, const jk_run_options *run,
                    const jk_govern_options *options, jk_trace **trace, int *exit_status,
                    jk_error **error)
{
    governor own = {0};
    if (trace)
        *trace = NULL;
    JK_TRY(jk_sized_copy(&own.options, sizeof own.options, options, error));
    JK_TRY(jk_sized_copy(&own.run, sizeof own.run, run, error));
    own.run.size = sizeof own.run;
    jk_status status = run_governed(&own, session, trace, exit_status, error);
    jk_settings_close(own.settings);
    jk_feed_free(&own.feed);
    jk_error_free(own.failure);
    free(own.levels);
    free(own.parts);
    return status;
}
