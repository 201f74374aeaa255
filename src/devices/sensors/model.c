/* Power predicted from counters. This opens what the model needs and puts the model into the
 * recording; analysis does the predicting. */
#include <string.h>

#include "base/error.h"
#include "base/spec.h"
#include "base/text.h"
#include "devices/counters/counters.h"
#include "devices/machine.h"
#include "model/live/recipe.h"
#include "trace/pick.h"

typedef struct opening {
    jk_sensors *sensors;
    jk_spec spec;
    jk_recipe recipe;
    const char *names[JK_MOST_INPUTS + 1]; /* of the counters, as this machine calls them */
} opening;

static const char *counter_name(const opening *open, const jk_counter *counter)
{
    const char *name = counter->name;
    const char *gpu = jk_spec_text(&open->spec, "gpu");
    name += jk_text_starts(name, JK_COUNTER_PREFIX) ? strlen(JK_COUNTER_PREFIX) : 0;
    int length =
        (int)(strlen(name) - (jk_counter_is_percent(counter) ? strlen(JK_PERCENT_SUFFIX) : 0));
    /* ncu's metrics are CUPTI's. */
    const char *source = strstr(name, "__") && !strchr(name, ':') ? "cupti:" : "";
    bool on_gpu = *source || jk_text_starts(name, "cupti:") || jk_text_starts(name, "gpm:") ||
                  jk_text_starts(name, "nvml:");
    if (!gpu || !on_gpu)
        return jk_sensors_text(open->sensors, "%s%.*s", source, length, name);
    return jk_sensors_text(open->sensors, "%s%.*s@%s", source, (int)strcspn(name, "@ "), name, gpu);
}

static const jk_track *find_counter(jk_sensors *sensors, const char *name)
{
    return jk_trace_find(sensors->trace, jk_sensors_text(sensors, JK_COUNTER_PREFIX "%s", name));
}

/* Why a counter has no channel. */
static jk_unavailable explain(jk_sensors *sensors, const char *name)
{
    const char *id = jk_sensors_text(sensors, JK_COUNTER_PREFIX "%s", name);
    for (size_t i = 0; i < sensors->trace->unavailable.count; i++)
        if (jk_text_equal(sensors->trace->unavailable.items[i].id, id))
            return sensors->trace->unavailable.items[i];
    if (find_counter(sensors, jk_sensors_text(sensors, "%s@0", name)))
        return (jk_unavailable){.reason = "several GPUs have it",
                                .remedy = "Choose one, as in model:FILE.json,gpu=0."};
    return (jk_unavailable){.reason = "it is not known here", .remedy = ""};
}

static jk_status open_counters(opening *open, jk_error **error)
{
    const jk_model *model = open->recipe.model;
    for (size_t i = 0; i < model->counter_count; i++)
        open->names[i] = counter_name(open, &model->counters[i]);
    /* A name that means nothing stops the rest, of which some may be there. */
    if (jk_counters_open(open->sensors, open->names, NULL) != JK_OK)
        for (size_t i = 0; i < model->counter_count; i++)
            if (jk_counters_open(open->sensors, (const char *[]){open->names[i], NULL}, NULL) ==
                JK_ERROR_MEMORY)
                return jk_fail_memory(error);
    char lacking[2048] = "";
    const char *remedy = "`joulekit list --counters` shows those of this machine.";
    for (size_t i = 0; i < model->counter_count; i++) {
        if (find_counter(open->sensors, open->names[i]))
            continue;
        jk_unavailable why = explain(open->sensors, open->names[i]);
        jk_text_append(lacking, sizeof lacking, ", ",
                       jk_sensors_text(open->sensors, "%s (%s)", open->names[i], why.reason));
        remedy = *why.remedy ? why.remedy : remedy;
    }
    return *lacking ? jk_fail(error, JK_ERROR_SENSOR, remedy,
                              "%s: this machine lacks counters that the model needs: %s",
                              open->spec.subject, lacking)
                    : JK_OK;
}

static bool is_sensor(const jk_track *track)
{
    return jk_channel_is_energy(&track->channel) && track->channel.counting != JK_COUNTING_NEVER &&
           (track->series != JK_NO_INDEX || track->formula.kind != JK_FORMULA_NONE);
}

static bool may_see(const jk_channel *channel, jk_role role)
{
    const unsigned wide = JK_ROLE_BIT(JK_ROLE_OTHER) | JK_ROLE_BIT(JK_ROLE_SOC) |
                          JK_ROLE_BIT(JK_ROLE_MODULE) | JK_ROLE_BIT(JK_ROLE_SYSTEM);
    unsigned roles = JK_ROLE_BIT(channel->role) | channel->also_covers;
    return (roles & JK_ROLE_BIT(role)) || ((roles | JK_ROLE_BIT(role)) & wide);
}

/* The first outermost sensor that may see the model's watts too, or NULL. `*several` says whether
 * another device may as well. */
static const jk_channel *find_overlap(const jk_trace *trace, jk_role role, bool *several)
{
    const jk_channel *found = NULL;
    for (size_t i = 0; i < trace->tracks.count; i++) {
        const jk_channel *channel = &trace->tracks.items[i].channel;
        const jk_track *parent = jk_trace_find(trace, channel->parent);
        if (!is_sensor(&trace->tracks.items[i]) || !may_see(channel, role) ||
            (parent && is_sensor(parent) && may_see(&parent->channel, role)))
            continue;
        *several |= found && !jk_same_device(found, channel);
        found = found ? found : channel;
    }
    return found;
}

static jk_status find_teacher(const opening *open, jk_role role, const jk_channel **teacher,
                              jk_error **error)
{
    const jk_trace *trace = open->sensors->trace;
    const char *wanted = jk_spec_text(&open->spec, "adapt");
    bool several = false;
    const jk_channel *channel = find_overlap(trace, role, &several);
    if (!wanted || jk_text_is(wanted, "no"))
        return JK_OK;
    if (!jk_text_is(wanted, "yes")) {
        size_t index = 0;
        JK_TRY(jk_trace_pick(trace, wanted, true, &index, error));
        channel = &trace->tracks.items[index].channel;
    } else if (several) {
        return jk_fail(error, JK_ERROR_SENSOR, "Name the channel, as in adapt=package-0.",
                       "%s: there are several sensors that it could adapt to", open->spec.subject);
    }
    if (!channel || channel->origin == JK_ORIGIN_ESTIMATED || jk_text_starts(channel->id, "model/"))
        return jk_fail(error, JK_ERROR_SENSOR, "Add one with --sensor, or leave out adapt=.",
                       "%s: there is no real sensor for it to adapt to", open->spec.subject);
    *teacher = channel;
    return JK_OK;
}

static bool needs_state(const opening *open, jk_use use)
{
    const jk_model *model = open->recipe.model;
    bool needed = model->needs[use];
    for (size_t i = 0; use == JK_USE_FREQUENCY && i < model->counter_count; i++)
        needed |= model->counters[i].counts == JK_COUNTS_PER_CYCLE &&
                  find_counter(open->sensors, open->names[i])->channel.kind == JK_KIND_CUMULATIVE;
    return needed;
}

/* With no other sensor, nothing has opened the chip's conditions yet. */
static jk_status watch_chip(const opening *open, jk_error **error)
{
    jk_sensors *sensors = open->sensors;
    bool alone = true;
    for (size_t i = 0; i < sensors->trace->tracks.count; i++)
        alone &= !jk_channel_is_energy(&sensors->trace->tracks.items[i].channel);
    if (alone)
        jk_machine_watch_cpu(sensors);
    if (!jk_text_starts(open->names[0], "jetson:") || !open->recipe.model->needs[JK_USE_FREQUENCY])
        return JK_OK;
    return jk_counters_open(sensors, (const char *[]){"jetson:clock", NULL}, error);
}

static jk_status find_inputs(opening *open, const jk_channel *power, jk_error **error)
{
    jk_recipe *recipe = &open->recipe;
    const jk_model *model = recipe->model;
    for (size_t i = 0; i < model->counter_count; i++)
        recipe->counters[i] = find_counter(open->sensors, open->names[i]);
    for (size_t i = 0; i < JK_STATES; i++) {
        jk_use use = (jk_use)(JK_USE_FREQUENCY + i);
        if (model->columns[use].name || needs_state(open, use))
            recipe->states[i] =
                jk_state_track(open->sensors->trace, use, &recipe->counters[0]->channel, power);
        if (!recipe->states[i] && needs_state(open, use))
            return jk_fail(error, JK_ERROR_SENSOR,
                           "Add the sensor that it was trained with, such as --sensor auto.",
                           "%s: the model needs the %s, which nothing here reads",
                           open->spec.subject, jk_word(&jk_uses, use));
    }
    return JK_OK;
}

static jk_status check_model(const opening *open, jk_error **error)
{
    const jk_model *model = open->recipe.model;
    if (model->counter_count > JK_MOST_INPUTS - JK_STATES)
        return jk_fail(error, JK_ERROR_SENSOR, "Fit one with fewer.",
                       "%s: the model has %zu counters, and a live one may have %d",
                       open->spec.subject, model->counter_count, JK_MOST_INPUTS - JK_STATES);
    for (size_t i = 0; i < model->counter_count; i++)
        if (model->counters[i].counts == JK_COUNTS_PER_ROW && !model->needs[JK_USE_DURATION])
            return jk_fail(error, JK_ERROR_SENSOR, "Fit it to a table that has a duration column.",
                           "%s: its counts are for rows of a length that is not known",
                           open->spec.subject);
    return JK_OK;
}

static const char *name_of(const opening *open)
{
    const char *given = jk_spec_text(&open->spec, "name");
    const char *name = basename(open->spec.subject);
    int length = (int)strcspn(name, ".");
    return given && *given ? given
                           : jk_sensors_text(open->sensors, "%.*s", length ? length : -1, name);
}

/* A model does not know which watts it was trained on. So it adds to a total only where it is told
 * its role and no sensor may see that; alone, it is the total in any case. */
static jk_status add_channel(opening *open, jk_role role, jk_error **error)
{
    jk_sensors *sensors = open->sensors;
    const jk_channel *teacher = NULL;
    bool several = false;
    JK_TRY(find_teacher(open, role, &teacher, error));
    const jk_channel *overlap = find_overlap(sensors->trace, role, &several);
    const jk_channel *power = teacher ? teacher : overlap;
    JK_TRY(find_inputs(open, power, error));
    bool simulated = open->recipe.model->origin == JK_ORIGIN_SIMULATED ||
                     (teacher && teacher->origin == JK_ORIGIN_SIMULATED);
    bool adds = role != JK_ROLE_OTHER && !power && !simulated;
    jk_track track = {.channel = {.id = jk_sensors_text(sensors, "model/%s", name_of(open)),
                                  .label = jk_sensors_text(sensors, "model %s", name_of(open)),
                                  .parent = power && (teacher || !several) ? power->id : NULL,
                                  .response = "none",
                                  .kind = JK_KIND_MEAN,
                                  .role = role == JK_ROLE_OTHER && teacher ? teacher->role : role,
                                  .origin = simulated ? JK_ORIGIN_SIMULATED : JK_ORIGIN_ESTIMATED,
                                  .counting = adds ? JK_COUNTING_PART : JK_COUNTING_NEVER},
                      .series = JK_NO_INDEX};
    if (!jk_recipe_to_formula(&open->recipe, &track.formula))
        return jk_fail_memory(error);
    track.formula.teacher = teacher ? teacher->id : NULL;
    jk_sensors_add_track(sensors, track);
    json_decref(track.formula.recipe);
    return JK_OK;
}

static jk_status open_with_model(opening *open, jk_error **error)
{
    static const char *const roles[] = {"other", "cpu",    "gpu",    "dram",
                                        "soc",   "module", "system", NULL};
    unsigned role = JK_ROLE_OTHER;
    JK_TRY(jk_spec_choice(&open->spec, "role", roles, &role, error));
    JK_TRY(jk_model_read(open->spec.subject, &open->recipe.model, error));
    JK_TRY(check_model(open, error));
    JK_TRY(open_counters(open, error));
    JK_TRY(watch_chip(open, error));
    JK_TRY(jk_trace_check(open->sensors->trace, error));
    return add_channel(open, (jk_role)role, error);
}

static jk_status model_open(jk_sensors *sensors, const char *argument, jk_error **error)
{
    opening open = {.sensors = sensors};
    JK_TRY(jk_spec_parse(&open.spec, argument ? argument : "", "adapt role gpu name", error));
    if (!*open.spec.subject)
        return jk_fail(error, JK_ERROR_ARGUMENT, "`joulekit model fit -o` writes one.",
                       "the sensor 'model' needs a file, as in model:FILE.json");
    jk_status status = open_with_model(&open, error);
    jk_model_free(open.recipe.model);
    return status;
}

const jk_device_ops jk_device_model = {.name = "model", .takes_argument = true, .open = model_open};
