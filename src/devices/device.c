#include "devices/device.h"

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "devices/sensors.h"

struct jk_resource {
    void *memory;
    void (*close)(void *);
    int descriptor;
};

void *jk_sensors_allocate(jk_sensors *sensors, size_t size, void (*close)(void *))
{
    void *memory = calloc(1, size);
    if (memory && JK_PUSH(sensors->resources, (struct jk_resource){memory, close, -1}))
        return memory;
    free(memory);
    sensors->trace->failed = true;
    return NULL;
}

void jk_sensors_keep_descriptor(jk_sensors *sensors, int descriptor)
{
    if (JK_PUSH(sensors->resources, (struct jk_resource){.descriptor = descriptor}))
        return;
    close(descriptor);
    sensors->trace->failed = true;
}

int jk_sensors_open_file(jk_sensors *sensors, const char *path)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor >= 0)
        jk_sensors_keep_descriptor(sensors, descriptor);
    return descriptor;
}

void jk_sensors_close(jk_sensors *sensors)
{
    while (sensors->resources.count) {
        const struct jk_resource *resource = &sensors->resources.items[--sensors->resources.count];
        if (resource->close)
            resource->close(resource->memory);
        if (resource->descriptor >= 0)
            close(resource->descriptor);
        free(resource->memory);
    }
    free(sensors->resources.items);
    free(sensors->probes.items);
    free(sensors->instruments.items);
    jk_trace_free(sensors->trace);
    *sensors = (jk_sensors){0};
}

size_t jk_sensors_add_probe(jk_sensors *sensors, jk_probe probe)
{
    probe.series = jk_trace_add_series(sensors->trace);
    JK_TRACE_PUSH(sensors->trace, sensors->probes, probe);
    return probe.series;
}

size_t jk_sensors_add_slow_probe(jk_sensors *sensors, void (*read)(void *, int64_t, double *),
                                 void *state)
{
    const int64_t period_ns = JK_CONDITION_PERIOD_NS;
    return jk_sensors_add_probe(
        sensors, (jk_probe){read, state, period_ns, period_ns, .longest_period_ns = period_ns});
}

void jk_sensors_add_instrument(jk_sensors *sensors, jk_instrument instrument)
{
    JK_TRACE_PUSH(sensors->trace, sensors->instruments, instrument);
}

size_t jk_sensors_add_stream(jk_sensors *sensors, int64_t period_ns)
{
    size_t series = jk_trace_add_series(sensors->trace);
    if (series != JK_NO_INDEX)
        sensors->trace->series.items[series] = (jk_series){.polled = true, .period_ns = period_ns};
    return series;
}

double jk_sensors_period_s(const jk_sensors *sensors, double usual_s)
{
    return isnan(sensors->period_s) ? usual_s : sensors->period_s;
}

int64_t jk_sensors_timeout_ns(const jk_sensors *sensors, double usual_s)
{
    return jk_nanoseconds(sensors->timeout_s > 0 ? sensors->timeout_s : usual_s);
}

const char *jk_sensors_add_track(jk_sensors *sensors, jk_track track)
{
    track.channel.host = jk_trace_metadata(sensors->trace, "host");
    size_t index = jk_trace_add_track(sensors->trace, &track);
    return index == JK_NO_INDEX ? "" : sensors->trace->tracks.items[index].channel.id;
}

const char *jk_sensors_add(jk_sensors *sensors, size_t series, jk_channel channel)
{
    return jk_sensors_add_track(sensors, (jk_track){.channel = channel, .series = series});
}

void jk_sensors_lack(jk_sensors *sensors, const char *id, const char *reason, const char *remedy)
{
    jk_trace_add_unavailable(sensors->trace, (jk_unavailable){id, reason, remedy, false});
}

void jk_sensors_absent(jk_sensors *sensors, const char *id, const char *reason)
{
    jk_trace_add_unavailable(sensors->trace, (jk_unavailable){id, reason, NULL, true});
}

jk_checkpoint jk_sensors_checkpoint(const jk_sensors *sensors)
{
    const jk_trace *trace = sensors->trace;
    return (jk_checkpoint){sensors->probes.count, trace->series.count, trace->tracks.count,
                           trace->unavailable.count};
}

bool jk_sensors_confirm(jk_sensors *sensors, jk_checkpoint since)
{
    for (size_t i = since.tracks; i < sensors->trace->tracks.count; i++) {
        const jk_track *track = &sensors->trace->tracks.items[i];
        if (jk_channel_is_energy(&track->channel) &&
            (track->series != JK_NO_INDEX || track->formula.kind != JK_FORMULA_NONE))
            return true;
    }
    sensors->probes.count = since.probes;
    jk_trace_truncate(sensors->trace, since.series, since.tracks);
    return false;
}
