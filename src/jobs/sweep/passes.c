/* A chip counts only a few events at once. This shares the counters out among passes. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "devices/counters/counters.h"
#include "devices/sensors.h"
#include "jobs/sweep/sweep.h"

/* What x86 with hyper-threading has, and Arm has more. With more events than registers the kernel
 * would count each only part of the time. */
enum {
    CPU_REGISTERS = 4
};

static bool takes_cpu_register(const jk_channel *channel)
{
    return channel->role == JK_ROLE_CPU && !jk_text_has(channel->label, "PERF_COUNT_SW_") &&
           !jk_text_is_one_of(channel->label,
                              "task-clock page-faults context-switches cpu-migrations");
}

/* Opens them together, to see. One that cannot be read even alone is an error: a sweep is too long
 * to find that out afterwards. */
static jk_status try_together(const jk_texts *names, bool *fit, jk_error **error)
{
    jk_sensors sensors;
    jk_status status =
        jk_sensors_begin(&sensors, &(jk_session_options){0}, (jk_subject){.root = getpid()}, error);
    if (status == JK_OK)
        status = jk_counters_open(&sensors, (const char *const *)names->items, error);
    size_t opened = 0;
    size_t registers = 0;
    for (size_t n = 0; status == JK_OK && n < names->count; n++) {
        const jk_channel *channel = NULL;
        for (size_t i = 0; (channel = jk_trace_channel(sensors.trace, i)); i++)
            if (jk_counter_is(channel->label, names->items[n]))
                break;
        opened += channel != NULL;
        registers += channel && takes_cpu_register(channel);
    }
    *fit = opened == names->count && registers <= CPU_REGISTERS;
    if (status == JK_OK && !*fit && names->count == 1) {
        size_t noted = sensors.trace->unavailable.count;
        jk_unavailable why = noted ? sensors.trace->unavailable.items[noted - 1]
                                   : (jk_unavailable){.reason = "no device here has it"};
        status = jk_fail(error, JK_ERROR_SENSOR, why.remedy, "the counter %s cannot be read: %s",
                         *names->items, why.reason);
    }
    jk_sensors_close(&sensors);
    return status;
}

static jk_status place(jk_sweep *sweep, const char *name, jk_error **error)
{
    for (size_t i = 0; i < sweep->passes.count; i++)
        for (size_t k = 0; k < sweep->passes.items[i].count; k++)
            if (strcmp(sweep->passes.items[i].items[k], name) == 0)
                return JK_OK;
    bool fit = false;
    for (size_t i = 0; !fit; i++) {
        if (i == sweep->passes.count && !JK_PUSH(sweep->passes, (jk_texts){0}))
            return jk_fail_memory(error);
        jk_texts *pass = &sweep->passes.items[i];
        if (sweep->options.per_pass && pass->count >= sweep->options.per_pass)
            continue;
        if (!jk_texts_add(pass, strdup(name)))
            return jk_fail_memory(error);
        JK_TRY(try_together(pass, &fit, error));
        if (!fit) {
            free(pass->items[--pass->count]);
            pass->items[pass->count] = NULL;
        }
    }
    return JK_OK;
}

jk_status jk_sweep_plan_passes(jk_sweep *sweep, jk_error **error)
{
    if (!JK_PUSH(sweep->passes, (jk_texts){0}))
        return jk_fail_memory(error);
    for (const char *const *name = sweep->session.counters; name && *name; name++)
        JK_TRY(place(sweep, *name, error));
    return JK_OK;
}
