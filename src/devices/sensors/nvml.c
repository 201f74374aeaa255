/* NVIDIA's discrete GPUs: instant power, the average, and the energy counter. */
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "catalog/nvidia.h"
#include "devices/sensors/nvml_library.h"

enum {
    FIELD_AVERAGE = 185,
    FIELD_INSTANT = 186
};

/* Reading the counter can take milliseconds, so it has a period, and so a thread, of its own. */
#define COUNTER_PERIOD_NS (20 * JK_NS_PER_MS)

typedef struct power_views {
    jk_gpu gpu;
    uint32_t fields[2];
    int field_count;
    bool default_reading;
} power_views;

static double field_watts(const nvml_field *field)
{
    const double by_type[] = {field->value.real,        field->value.u32,
                              (double)field->value.u64, (double)field->value.u64,
                              (double)field->value.i64, field->value.i32,
                              field->value.u16};
    bool valid =
        field->code == NVML_OK && field->type >= 0 && field->type < (int)JK_LENGTH(by_type);
    return valid ? by_type[field->type] / 1000 : NAN;
}

static void read_power(void *state, int64_t now_ns, double *values)
{
    const power_views *views = state;
    const jk_gpu *gpu = &views->gpu;
    nvml_field fields[2] = {{.id = views->fields[0]}, {.id = views->fields[1]}};
    unsigned milliwatts = 0;
    (void)now_ns;
    bool read = views->field_count &&
                JK_NVML(gpu->nvml, fields, gpu->handle, views->field_count, fields) == NVML_OK;
    for (int i = 0; i < views->field_count; i++)
        *values++ = read ? field_watts(&fields[i]) : NAN;
    if (views->default_reading)
        *values = JK_NVML(gpu->nvml, power, gpu->handle, &milliwatts) == NVML_OK
                      ? milliwatts / 1000.0
                      : NAN;
}

static void read_counter(void *state, int64_t now_ns, double *values)
{
    const jk_gpu *gpu = &((const power_views *)state)->gpu;
    unsigned long long millijoules = 0;
    (void)now_ns;
    values[0] = JK_NVML(gpu->nvml, energy, gpu->handle, &millijoules) == NVML_OK
                    ? (double)millijoules / 1000
                    : NAN;
}

static jk_nvidia_family family_of(const jk_gpu *gpu)
{
    unsigned architecture = 0;
    bool known = JK_NVML(gpu->nvml, architecture, gpu->handle, &architecture) == NVML_OK;
    return jk_nvidia_family_of(gpu->name, known ? architecture : 0);
}

static void add_view(jk_sensors *sensors, size_t series, const jk_gpu *gpu, jk_nvidia_view view)
{
    static const char *const names[] = {"power", "instant", "average", "counter"};
    unsigned limit_mw = 0;
    unsigned mig = 0;
    unsigned pending = 0;
    jk_channel channel = jk_gpu_channel(sensors, gpu, names[view], JK_QUANTITY_POWER);
    jk_nvidia_describe(&channel, family_of(gpu), view);
    if (JK_NVML(gpu->nvml, power_limit, gpu->handle, &limit_mw) == NVML_OK)
        channel.limit_w = limit_mw / 1000.0;
    /* Power exists only for the whole board, whichever slice is ours. */
    channel.shared =
        JK_NVML(gpu->nvml, mig_mode, gpu->handle, &mig, &pending) == NVML_OK && mig == 1;
    jk_sensors_add(sensors, series, channel);
}

static bool offers_field(const jk_gpu *gpu, uint32_t id)
{
    nvml_field field = {.id = id, .code = NVML_NOT_FOUND};
    return JK_NVML(gpu->nvml, fields, gpu->handle, 1, &field) == NVML_OK &&
           !isnan(field_watts(&field));
}

/* Returns the code that the default reading gives, or NVML_OK if there is some view of power. */
static int add_power(jk_sensors *sensors, power_views *views)
{
    const jk_gpu *gpu = &views->gpu;
    jk_nvidia_view usual =
        jk_nvidia_default_view(family_of(gpu), jk_trace_metadata(sensors->trace, "nvml/driver"));
    bool instant = offers_field(gpu, FIELD_INSTANT);
    bool average = offers_field(gpu, FIELD_AVERAGE);
    unsigned milliwatts = 0;
    int code = JK_NVML(gpu->nvml, power, gpu->handle, &milliwatts);
    if (!instant && !average && code != NVML_OK)
        return code;
    size_t series = jk_sensors_add_probe(
        sensors, (jk_probe){read_power, views, .period_ns = JK_USUAL_PERIOD_NS});
    if (instant) {
        views->fields[views->field_count++] = FIELD_INSTANT;
        add_view(sensors, series, gpu, JK_NVIDIA_INSTANT);
    }
    if (average) {
        views->fields[views->field_count++] = FIELD_AVERAGE;
        add_view(sensors, series, gpu, JK_NVIDIA_AVERAGE);
    }
    bool repeats_a_field = usual == JK_NVIDIA_DEFAULT   ? instant || average
                           : usual == JK_NVIDIA_INSTANT ? instant
                                                        : average;
    views->default_reading = code == NVML_OK && !repeats_a_field;
    if (views->default_reading)
        add_view(sensors, series, gpu, usual);
    return NVML_OK;
}

static void add_gpu(jk_sensors *sensors, const jk_gpu *gpu)
{
    const char *id = jk_sensors_text(sensors, "nvml/%s", gpu->uuid);
    power_views *views = jk_sensors_allocate(sensors, sizeof *views, NULL);
    bool open_already = jk_trace_metadata(sensors->trace, id) != NULL;
    sensors->had_it |= open_already;
    if (!views || open_already)
        return;
    views->gpu = *gpu;
    unsigned long long millijoules = 0;
    int power_code = add_power(sensors, views);
    int counter_code = JK_NVML(gpu->nvml, energy, gpu->handle, &millijoules);
    if (counter_code == NVML_OK) {
        jk_probe probe = {read_counter, views, .period_ns = COUNTER_PERIOD_NS};
        add_view(sensors, jk_sensors_add_probe(sensors, probe), gpu, JK_NVIDIA_COUNTER);
    } else if (power_code == NVML_OK) {
        jk_trace_warn(sensors->trace,
                      "GPU %u has no energy counter: %s; its power is integrated instead",
                      gpu->index, jk_nvml_explain(sensors, gpu->nvml, counter_code));
    } else {
        /* A Jetson's GPU answers so, and its rails have the power. */
        bool integrated = jk_text_has(gpu->name, "nvgpu") || jk_text_has(gpu->name, "Orin");
        const char *reason = jk_sensors_text(sensors, "%s gives no power: %s", gpu->name,
                                             jk_nvml_explain(sensors, gpu->nvml, power_code));
        jk_trace_add_unavailable(sensors->trace, (jk_unavailable){id, reason, NULL, integrated});
        if (!integrated)
            add_view(sensors, JK_NO_INDEX, gpu, JK_NVIDIA_DEFAULT);
        return;
    }
    jk_trace_set_metadata(sensors->trace, id, gpu->name);
    jk_nvml_watch(sensors, gpu);
}

/* Thor's GPU gives power through NVML too, and that lies within the board's rails. */
static void yield_to_jetson(jk_trace *trace, size_t first_track)
{
    const jk_track *rail = jk_trace_find(trace, "jetson/VDD_GPU");
    for (size_t i = first_track; rail && i < trace->tracks.count; i++) {
        jk_channel *channel = &trace->tracks.items[i].channel;
        const char *name =
            jk_trace_metadata(trace, jk_names_format(&trace->names, "nvml/%s", channel->device));
        if (name && jk_text_has(name, "Thor"))
            channel->parent = rail->channel.id;
    }
}

static jk_status nvml_open(jk_sensors *sensors, const char *argument, jk_error **error)
{
    /* Starting NVML can take a second, which is wasted if no GPU is to be seen. */
    bool ours = sensors->subject.root == 0 || sensors->subject.root == getpid();
    if (!argument && ours && jk_text_equal(getenv("CUDA_VISIBLE_DEVICES"), "")) {
        jk_sensors_absent(sensors, "nvml", "CUDA_VISIBLE_DEVICES is empty");
        return JK_OK;
    }
    size_t first_track = sensors->trace->tracks.count;
    const jk_nvml *nvml = jk_nvml_open(sensors);
    jk_gpus gpus = {0};
    char driver[NVML_TEXT_SIZE];
    if (nvml && JK_NVML(nvml, driver_version, driver, sizeof driver) == NVML_OK)
        jk_trace_set_metadata(sensors->trace, "nvml/driver", driver);
    if (nvml)
        jk_nvml_choose(sensors, nvml, argument, &gpus);
    for (size_t i = 0; i < gpus.count; i++)
        if (gpus.items[i].chosen)
            add_gpu(sensors, &gpus.items[i]);
    yield_to_jetson(sensors->trace, first_track);
    return jk_trace_check(sensors->trace, error);
}

const jk_device_ops jk_device_nvml = {
    .name = "nvml", .automatic = true, .takes_argument = true, .open = nvml_open};
