#include "devices/instruments/scope_chain.h"

#include <math.h>

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "devices/instruments/scope.h"
#include "trace/pulses.h"

/* A trigger that took longer to send leaves the records' times in doubt. */
#define SLOW_TRIGGER_NS JK_NS_PER_MS

struct jk_scope_chain {
    jk_sensors *sensors;
    const jk_sink *sink;
    jk_chain_setup setup;
    jk_scope scopes[JK_MOST_SCOPES];
    const char *names[JK_MOST_SCOPES];
    const char *trigger_spec;
    jk_trigger trigger;
    jk_firing firing;
    int64_t run_end_ns;
};

static void configure_one(void *context, size_t index)
{
    jk_scope_configure(&((jk_scope_chain *)context)->scopes[index]);
}

static jk_status prepare(void *state, jk_error **error)
{
    jk_scope_chain *self = state;
    JK_TRY(jk_trigger_open(self->sensors, self->trigger_spec, self->scopes->scpi, &self->trigger,
                           error));
    jk_in_parallel(configure_one, self, self->setup.scope_count);
    for (size_t i = 0; i < self->setup.scope_count; i++)
        JK_TRY(jk_scpi_status(self->scopes[i].scpi, error));
    return JK_OK;
}

static void start(void *state, const jk_sink *sink)
{
    ((jk_scope_chain *)state)->sink = sink;
}

/* True if it had failed. */
static bool drop_if_failed(const jk_scope_chain *self, jk_scope *scope)
{
    bool failed = jk_scpi_report(scope->scpi, self->sink, "it has no record of this run");
    if (failed)
        jk_scope_disarm(scope);
    return failed;
}

static void arm_one(void *context, size_t index)
{
    jk_scope_chain *self = context;
    jk_scope_arm(&self->scopes[index]);
    drop_if_failed(self, &self->scopes[index]);
}

static void stop(void *state)
{
    jk_scope_chain *self = state;
    for (size_t i = 0; i < self->setup.scope_count; i++)
        jk_scope_disarm(&self->scopes[i]);
}

static void arm(void *state)
{
    jk_scope_chain *self = state;
    jk_in_parallel(arm_one, self, self->setup.scope_count);
    for (size_t i = 0; i < self->setup.scope_count; i++)
        if (self->scopes[i].armed) {
            jk_scope_check_waiting(&self->scopes[i]);
            drop_if_failed(self, &self->scopes[i]);
        }
    jk_error *error = NULL;
    if (jk_trigger_send(&self->trigger, &self->firing, &error) != JK_OK) {
        jk_sink_failure(self->sink, error, "the scopes have no record of this run");
        stop(self);
        return;
    }
    if (self->firing.doubt_ns > SLOW_TRIGGER_NS)
        jk_sink_warn(
            self->sink, "the trigger %s took %s to send, so the scopes may be early by that",
            self->trigger.name, jk_show(jk_seconds(self->firing.doubt_ns), JK_QUANTITY_TIME).text);
    jk_sleep_until(self->firing.edge_ns);
}

static void collect_one(void *context, size_t index)
{
    jk_scope_chain *self = context;
    jk_scope *scope = &self->scopes[index];
    int64_t trigger_ns = self->firing.edge_ns + jk_nanoseconds(scope->setup->delay_s);
    if (!scope->armed)
        return;
    jk_scope_await_record(scope, trigger_ns);
    if (drop_if_failed(self, scope))
        return;
    jk_scope_download(scope, self->sink, trigger_ns);
    if (scope->last_ns > trigger_ns && scope->last_ns < self->run_end_ns)
        jk_sink_warn(self->sink,
                     "%s: a run was longer than its record, which ends %s after the trigger; raise "
                     "the setup's \"duration\"",
                     self->names[index],
                     jk_show(jk_seconds(scope->last_ns - trigger_ns), JK_QUANTITY_TIME).text);
}

static void collect(void *state, int64_t run_end_ns)
{
    jk_scope_chain *self = state;
    self->run_end_ns = run_end_ns;
    jk_in_parallel(collect_one, self, self->setup.scope_count);
}

static jk_status add_new(jk_sensors *sensors, jk_track track, const char **id, jk_error **error)
{
    if (jk_trace_find(sensors->trace, track.channel.id))
        return jk_fail(error, JK_ERROR_INPUT, "Give each scope and each rail a name of its own.",
                       "%s is there twice", track.channel.id);
    *id = jk_sensors_add_track(sensors, track);
    return JK_OK;
}

static jk_status add_inputs(jk_sensors *sensors, jk_scope *scope, const char *name,
                            jk_error **error)
{
    scope->series = jk_trace_add_series(sensors->trace);
    for (size_t i = 0; i < scope->setup->input_count; i++) {
        const jk_input_setup *input = &scope->setup->inputs[i];
        jk_channel channel = {.id = jk_sensors_text(sensors, "%s/C%u", name, input->number),
                              .label = input->label ? input->label : input->frames,
                              .device = name,
                              .quantity = input->quantity,
                              .origin = jk_scpi_identity(scope->scpi)->origin};
        if (input->rail && !input->label)
            channel.label =
                jk_sensors_text(sensors, "%s %s", input->rail,
                                input->quantity == JK_QUANTITY_VOLTAGE ? "voltage" : "current");
        JK_TRY(
            add_new(sensors, (jk_track){channel, .series = scope->series}, &scope->ids[i], error));
    }
    return JK_OK;
}

static jk_status add_rails(jk_sensors *sensors, const jk_scope *scope, jk_error **error)
{
    const jk_input_setup *inputs = scope->setup->inputs;
    for (size_t i = 0; i < scope->setup->input_count; i++) {
        if (!inputs[i].rail || inputs[i].quantity != JK_QUANTITY_VOLTAGE)
            continue;
        const jk_input_setup *current =
            jk_rail_input(scope->setup, inputs[i].rail, JK_QUANTITY_CURRENT);
        jk_track rail = {
            {.id = jk_sensors_text(sensors, "scope/%s", inputs[i].rail),
             .label = inputs[i].rail,
             .response = "none",
             .origin = jk_scpi_identity(scope->scpi)->origin},
            {JK_FORMULA_PRODUCT, .inputs = {scope->ids[i], scope->ids[current - inputs]}},
            .series = JK_NO_INDEX};
        const char *id = NULL;
        JK_TRY(add_new(sensors, rail, &id, error));
    }
    return JK_OK;
}

static jk_status open_scope(jk_scope_chain *self, size_t index, jk_error **error)
{
    jk_sensors *sensors = self->sensors;
    jk_scope *scope = &self->scopes[index];
    *scope = (jk_scope){&self->setup, .setup = &self->setup.scopes[index]};
    const char *name = scope->setup->name ? jk_sensors_text(sensors, "scope/%s", scope->setup->name)
                                          : jk_sensors_text(sensors, "scope/%zu", index + 1);
    self->names[index] = name;
    JK_TRY(jk_scpi_open(sensors, name, scope->setup->resource, &scope->scpi, error));
    const jk_identity *identity = jk_scpi_identity(scope->scpi);
    /* Nothing is reset that is not of the family. */
    if (!jk_text_starts(identity->model, "RTB") && !jk_text_starts(identity->model, "RTA") &&
        !jk_text_starts(identity->model, "RTM3"))
        jk_scpi_fail(scope->scpi, "it is no RTB2004 or RTA4004, but '%s'", identity->whole);
    JK_TRY(jk_scpi_status(scope->scpi, error));
    jk_trace_set_metadata(sensors->trace, jk_sensors_text(sensors, "%s/identity", name),
                          identity->whole);
    JK_TRY(add_inputs(sensors, scope, name, error));
    return add_rails(sensors, scope, error);
}

static void close_chain(void *state)
{
    json_decref(((jk_scope_chain *)state)->setup.document);
}

jk_status jk_scope_chain_open(jk_sensors *sensors, const char *path, const char *trigger,
                              jk_scope_chain **chain, jk_error **error)
{
    jk_scope_chain *self = *chain = jk_sensors_allocate(sensors, sizeof *self, close_chain);
    if (!self)
        return jk_fail_memory(error);
    self->sensors = sensors;
    JK_TRY(jk_chain_setup_read(&self->setup, path, error));
    self->trigger_spec = trigger ? trigger : self->setup.trigger;
    for (size_t i = 0; i < self->setup.scope_count; i++)
        JK_TRY(open_scope(self, i, error));
    char *text = json_dumps(self->setup.document, JSON_COMPACT);
    if (text)
        jk_trace_set_metadata(sensors->trace, jk_sensors_text(sensors, "%s/setup", *self->names),
                              text);
    free(text);
    sensors->frame_pin = sensors->frame_pin ? sensors->frame_pin : self->setup.frame_pin;
    jk_sensors_add_instrument(sensors, (jk_instrument){self, prepare, start, arm, collect, stop});
    return jk_trace_check(sensors->trace, error);
}

const jk_trigger *jk_scope_chain_trigger(const jk_scope_chain *chain)
{
    return &chain->trigger;
}

static jk_status declare_frames(jk_sensors *sensors, const jk_scope *scope, jk_error **error)
{
    for (size_t i = 0; i < scope->setup->input_count; i++) {
        const char *name = scope->setup->inputs[i].frames;
        if (name && jk_trace_metadata(sensors->trace, JK_PULSES_KEY))
            return jk_fail(error, JK_ERROR_INPUT, NULL, "%s: only one channel can carry \"frames\"",
                           scope->ids[i]);
        if (name)
            JK_TRY(jk_trace_declare_pulses(
                sensors->trace, jk_sensors_text(sensors, "%s,name=%s", scope->ids[i], name),
                error));
    }
    return JK_OK;
}

static jk_status open_chain(jk_sensors *sensors, const char *argument, jk_error **error)
{
    jk_scope_chain *chain = NULL;
    if (!argument || !*argument)
        return jk_fail(error, JK_ERROR_ARGUMENT, "Write scope:SETUP.json.",
                       "scope needs its setup file");
    JK_TRY(jk_scope_chain_open(sensors, argument, NULL, &chain, error));
    for (size_t i = 0; i < chain->setup.scope_count; i++)
        JK_TRY(declare_frames(sensors, &chain->scopes[i], error));
    return JK_OK;
}

const jk_device_ops jk_device_scope = {.name = "scope", .takes_argument = true, .open = open_chain};
