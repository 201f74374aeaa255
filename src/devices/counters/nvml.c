/* NVML's counters: the load of any NVIDIA GPU, and the GPM metrics of Hopper and later. */
#include <dlfcn.h>
#include <math.h>

#include "base/text.h"
#include "devices/counters/counters.h"
#include "devices/sensors/nvml_library.h"

/* GPM wants over 100 ms between its samples, and the load is no fresher. */
#define LEAST_STEP_NS (101 * JK_NS_PER_MS)
#define PERIOD_NS (125 * JK_NS_PER_MS)

enum {
    MOST_METRICS = 32,
    /* NVML's struct has grown from release to release under one version number. */
    METRICS_ROOM = 1024
};

typedef struct metric {
    const char *name;
    unsigned id; /* GPM's; or the place in nvmlUtilization_t */
    bool bytes;  /* in MiB/s, as opposed to percent */
} metric;

static const metric loads[] = {{"nvml:load", 0, false}, {"nvml:memory-load", 1, false}, {0}};
static const metric gpm_metrics[] = {
    {"gpm:busy", 1, false},     {"gpm:sm-busy", 2, false}, {"gpm:occupancy", 3, false},
    {"gpm:integer", 4, false},  {"gpm:tensor", 5, false},  {"gpm:dfma", 6, false},
    {"gpm:hmma", 7, false},     {"gpm:imma", 9, false},    {"gpm:dram", 10, false},
    {"gpm:fp64", 11, false},    {"gpm:fp32", 12, false},   {"gpm:fp16", 13, false},
    {"gpm:pcie-out", 20, true}, {"gpm:pcie-in", 21, true}, {0}};

typedef struct gpm_request {
    uint32_t version;
    uint32_t count;
    void *samples[2];
    struct {
        uint32_t id;
        int32_t code;
        double value;
        const char *texts[3];
    } metrics[METRICS_ROOM];
} gpm_request;

typedef struct gpu_counters {
    jk_gpu gpu;
    const metric *metrics[MOST_METRICS];
    size_t count;
    int (*supported)(nvml_device, uint32_t version_and_answer[2]);
    int (*allocate)(void **);
    int (*release)(void *);
    int (*sample)(nvml_device, void *);
    int (*compute)(gpm_request *);
    int64_t sampled_ns; /* 0 before the first */
    gpm_request request;
} gpu_counters;

static void read_loads(void *state, int64_t now_ns, double *values)
{
    const gpu_counters *own = state;
    unsigned percent[2] = {0};
    bool good = JK_NVML(own->gpu.nvml, utilization, own->gpu.handle, percent) == NVML_OK;
    (void)now_ns;
    for (size_t i = 0; i < own->count; i++)
        values[i] = good ? percent[own->metrics[i]->id] / 100.0 : NAN;
}

/* A read that comes too soon, as one at a run's edge may, leaves its time to the next. */
static void read_gpm(void *state, int64_t now_ns, double *values)
{
    gpu_counters *own = state;
    gpm_request *request = &own->request;
    bool sampled = now_ns - own->sampled_ns >= LEAST_STEP_NS &&
                   own->sample(own->gpu.handle, request->samples[1]) == NVML_OK;
    request->count = (uint32_t)own->count;
    for (size_t i = 0; i < own->count; i++)
        request->metrics[i].id = own->metrics[i]->id;
    bool computed = sampled && own->sampled_ns && own->compute(request) == NVML_OK;
    for (size_t i = 0; i < own->count; i++)
        values[i] = computed && request->metrics[i].code == NVML_OK
                        ? request->metrics[i].value * (own->metrics[i]->bytes ? 1 << 20 : 0.01)
                        : NAN;
    if (!sampled)
        return;
    void *latest = request->samples[1];
    request->samples[1] = request->samples[0];
    request->samples[0] = latest;
    own->sampled_ns = now_ns;
}

static void release_samples(void *state)
{
    gpu_counters *own = state;
    for (size_t i = 0; i < 2; i++)
        if (own->request.samples[i])
            own->release(own->request.samples[i]);
}

/* Returns NVML's code. */
static int start_gpm(gpu_counters *own)
{
    enum {
        NOT_SUPPORTED = 3
    };
    void *library = dlopen("libnvidia-ml.so.1", RTLD_LAZY | RTLD_NOLOAD);
    *(void **)&own->supported = dlsym(library, "nvmlGpmQueryDeviceSupport");
    *(void **)&own->allocate = dlsym(library, "nvmlGpmSampleAlloc");
    *(void **)&own->release = dlsym(library, "nvmlGpmSampleFree");
    *(void **)&own->sample = dlsym(library, "nvmlGpmSampleGet");
    *(void **)&own->compute = dlsym(library, "nvmlGpmMetricsGet");
    if (!own->supported || !own->allocate || !own->release || !own->sample || !own->compute)
        return NVML_FUNCTION_NOT_FOUND;
    uint32_t support[2] = {1, 0};
    int code = own->supported(own->gpu.handle, support);
    code = code == NVML_OK && !support[1] ? NOT_SUPPORTED : code;
    for (size_t i = 0; code == NVML_OK && i < 2; i++)
        code = own->allocate(&own->request.samples[i]);
    own->request.version = 1;
    return code == NVML_OK ? own->sample(own->gpu.handle, own->request.samples[0]) : code;
}

/* NULL, with the reason noted, if this GPU does not have them. */
static gpu_counters *start(jk_sensors *sensors, const jk_gpu *gpu, bool gpm)
{
    gpu_counters *own = jk_sensors_allocate(sensors, sizeof *own, release_samples);
    unsigned percent[2];
    if (!own)
        return NULL;
    own->gpu = *gpu;
    int code = gpm ? start_gpm(own) : JK_NVML(gpu->nvml, utilization, gpu->handle, percent);
    if (code == NVML_OK)
        return own;
    jk_counter_lack(sensors, jk_sensors_text(sensors, "%s@%u", gpm ? "gpm" : "nvml", gpu->index),
                    jk_sensors_text(sensors, "%s gives %s", gpu->name,
                                    jk_nvml_explain(sensors, gpu->nvml, code)),
                    gpm ? "GPM needs Hopper or later; cupti: counters serve older GPUs." : NULL);
    return NULL;
}

static const metric *find(const metric *metrics, const char *name)
{
    while (metrics->name && !jk_counter_is(name, metrics->name))
        metrics++;
    return metrics->name ? metrics : NULL;
}

typedef struct request {
    const metric *metrics;
    const char *const *names;
    size_t count;
    bool listing;
} request;

static void add_on_gpu(jk_sensors *sensors, const request *asked, const jk_gpu *gpu,
                       size_t gpu_count)
{
    bool gpm = asked->metrics == gpm_metrics;
    gpu_counters *own = start(sensors, gpu, gpm);
    size_t series = JK_NO_INDEX;
    for (size_t i = 0; own && i < asked->count && own->count < MOST_METRICS; i++) {
        const metric *wanted = find(asked->metrics, asked->names[i]);
        const char *name = jk_counter_on_gpu(sensors, asked->names[i], gpu->index, gpu_count);
        if (!name)
            continue;
        if (own->count == 0 && !asked->listing)
            series = jk_sensors_add_probe(sensors,
                                          (jk_probe){gpm ? read_gpm : read_loads, own, PERIOD_NS,
                                                     .shortest_period_ns = PERIOD_NS});
        own->metrics[own->count++] = wanted;
        jk_counter_add(
            sensors, series, name,
            (jk_channel){.device = gpu->uuid,
                         .role = JK_ROLE_GPU,
                         .quantity = wanted->bytes ? JK_QUANTITY_COUNT : JK_QUANTITY_LOAD,
                         .kind = gpm ? JK_KIND_MEAN : JK_KIND_INSTANT});
    }
}

static bool is_measured(const jk_sensors *sensors, const jk_gpu *gpu)
{
    for (size_t i = 0; i < sensors->trace->tracks.count; i++)
        if (jk_text_equal(sensors->trace->tracks.items[i].channel.device, gpu->uuid))
            return true;
    return false;
}

/* On the GPUs whose power is recorded, or else on those that the program can see. False if there is
 * none. */
static bool add_on_gpus(jk_sensors *sensors, const request *asked)
{
    const jk_nvml *nvml = jk_nvml_open(sensors);
    jk_gpus *gpus = nvml ? jk_sensors_allocate(sensors, sizeof *gpus, NULL) : NULL;
    if (!gpus)
        return false;
    jk_nvml_choose(sensors, nvml, NULL, gpus);
    bool any_measured = false;
    for (size_t i = 0; i < gpus->count; i++)
        any_measured |= !asked->listing && is_measured(sensors, &gpus->items[i]);
    size_t count = 0;
    for (jk_gpu *gpu = gpus->items; gpu < gpus->items + gpus->count; gpu++) {
        gpu->chosen = any_measured ? is_measured(sensors, gpu) : gpu->chosen;
        count += gpu->chosen;
    }
    for (size_t i = 0; i < gpus->count; i++)
        if (gpus->items[i].chosen)
            add_on_gpu(sensors, asked, &gpus->items[i], count);
    return count > 0;
}

static jk_status open_metrics(jk_sensors *sensors, const char *const *names, size_t count,
                              jk_error **error)
{
    request asked = {jk_text_starts(*names, "gpm:") ? gpm_metrics : loads, names, count, false};
    for (size_t i = 0; i < count; i++)
        if (!find(asked.metrics, names[i]))
            return jk_counter_unknown(names[i], error);
    add_on_gpus(sensors, &asked);
    return JK_OK;
}

static bool list_metrics(jk_sensors *sensors, const metric *metrics)
{
    const char *names[MOST_METRICS];
    request asked = {metrics, names, 0, true};
    for (; metrics[asked.count].name; asked.count++)
        names[asked.count] = metrics[asked.count].name;
    return add_on_gpus(sensors, &asked);
}

static void list_both(jk_sensors *sensors)
{
    if (list_metrics(sensors, loads))
        list_metrics(sensors, gpm_metrics);
}

const jk_counter_source jk_counters_nvml = {"nvml:", open_metrics, list_both};
const jk_counter_source jk_counters_gpm = {"gpm:", open_metrics, NULL};
