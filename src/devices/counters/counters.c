#include "devices/counters/counters.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "devices/sensors.h"

/* A name with none of the prefixes is an event of the CPU. */
static const jk_counter_source *const sources[] = {&jk_counters_nvml, &jk_counters_gpm,
                                                   &jk_counters_cupti, &jk_counters_jetson,
                                                   &jk_counters_perf};

static const char *id_of(jk_sensors *sensors, const char *name)
{
    return jk_sensors_text(sensors, "counter/%s", name);
}

void jk_counter_add(jk_sensors *sensors, size_t series, const char *name, jk_channel channel)
{
    channel.id = id_of(sensors, name);
    channel.label = name;
    jk_sensors_add(sensors, series, channel);
}

void jk_counter_lack(jk_sensors *sensors, const char *name, const char *reason, const char *remedy)
{
    jk_sensors_lack(sensors, id_of(sensors, name), reason, remedy);
}

jk_status jk_counter_unknown(const char *name, jk_error **error)
{
    return jk_fail(error, JK_ERROR_SENSOR,
                   "`joulekit list --counters` shows those of this machine.",
                   "there is no counter '%s'", name);
}

const char *jk_counter_on_gpu(jk_sensors *sensors, const char *name, unsigned index, size_t count)
{
    const char *at = strchr(name, '@');
    const char *own = jk_sensors_text(sensors, "%.*s@%u", (int)strcspn(name, "@"), name, index);
    if (at)
        return strcmp(own, name) == 0 ? own : NULL;
    return count > 1 ? own : name;
}

bool jk_counter_is(const char *name, const char *plain)
{
    return jk_text_starts(name, plain) && (!name[strlen(plain)] || name[strlen(plain)] == '@');
}

static const jk_counter_source *source_of(const char *name)
{
    size_t i = 0;
    while (!jk_text_starts(name, sources[i]->prefix))
        i++;
    return sources[i];
}

static bool is_open(const jk_sensors *sensors, const char *name)
{
    for (size_t i = 0; i < sensors->trace->tracks.count; i++) {
        const jk_channel *channel = &sensors->trace->tracks.items[i].channel;
        if (jk_text_starts(channel->id, "counter/") && jk_counter_is(channel->label, name))
            return true;
    }
    return false;
}

static jk_status open_source(jk_sensors *sensors, const jk_counter_source *source,
                             const char *const *names, jk_error **error)
{
    JK_ARRAY(const char *) own = {0};
    for (; *names; names++) {
        bool wanted = source_of(*names) == source && !is_open(sensors, *names);
        for (size_t i = 0; i < own.count; i++)
            wanted &= strcmp(own.items[i], *names) != 0;
        if (wanted)
            JK_TRACE_PUSH(sensors->trace, own, *names);
    }
    size_t noted = sensors->trace->unavailable.count;
    jk_status status = own.count ? source->open(sensors, own.items, own.count, error) : JK_OK;
    for (size_t i = 0; status == JK_OK && i < own.count; i++) {
        if (is_open(sensors, own.items[i]))
            continue;
        /* The source has given this counter's reason, or else one for them all. */
        jk_unavailable why = {.reason = "no device here has it", .remedy = ""};
        for (size_t k = sensors->trace->unavailable.count;
             k-- > noted && why.id != id_of(sensors, own.items[i]);)
            why = sensors->trace->unavailable.items[k];
        if (why.id != id_of(sensors, own.items[i]))
            jk_counter_lack(sensors, own.items[i], why.reason, why.remedy);
        jk_trace_warn(sensors->trace, "the counter %s is not recorded: %s.%s%s", own.items[i],
                      why.reason, *why.remedy ? " " : "", why.remedy);
    }
    free((void *)own.items);
    return status;
}

jk_status jk_counters_open(jk_sensors *sensors, const char *const *names, jk_error **error)
{
    for (size_t i = 0; names && i < JK_LENGTH(sources); i++)
        JK_TRY(open_source(sensors, sources[i], names, error));
    return jk_trace_check(sensors->trace, error);
}

jk_status jk_counters_list(jk_trace **trace, jk_error **error)
{
    if (!trace)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "jk_counters_list was given NULL");
    jk_sensors sensors;
    jk_status status =
        jk_sensors_begin(&sensors, &(jk_session_options){0}, (jk_subject){.root = getpid()}, error);
    for (size_t i = JK_LENGTH(sources); status == JK_OK && i-- > 0;)
        if (sources[i]->list)
            sources[i]->list(&sensors);
    status = status == JK_OK ? jk_trace_check(sensors.trace, error) : status;
    *trace = status == JK_OK ? jk_trace_hold(sensors.trace) : NULL;
    jk_sensors_close(&sensors);
    return status;
}
