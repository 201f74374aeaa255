/* Any of a GPU's own metrics as a counter, by CUPTI's PM sampling. */
#include <string.h>

#include "base/plugin.h"
#include "devices/counters/counters.h"
#include "devices/counters/sampling.h"

#define PREFIX "cupti:"
#define PERIOD_NS (100 * JK_NS_PER_MS)

typedef struct gpu_sampling {
    const jk_sampling_plugin *plugin;
    jk_sampling *sampling;
    const char *metrics[];
} gpu_sampling;

static void read_gpu(void *state, int64_t now_ns, double *values)
{
    gpu_sampling *own = state;
    (void)now_ns;
    own->plugin->read(own->sampling, values);
}

static void close_gpu(void *state)
{
    gpu_sampling *own = state;
    if (own->sampling)
        own->plugin->close(own->sampling);
}

/* True if there was none. */
static bool note_fault(jk_sensors *sensors, jk_sampling_fault fault)
{
    enum {
        NO_PRIVILEGE = 35,
        OTHER_TOOL = 39,
        HARDWARE_BUSY = 26
    };
    if (!fault.reason)
        return true;
    const char *remedy = "It needs Turing or later, and the CUPTI of CUDA 12.6 or later, which "
                         "JOULEKIT_CUPTI can name.";
    if (fault.code == NO_PRIVILEGE)
        remedy = "Run with sudo, or load the driver with NVreg_RestrictProfilingToAdminUsers=0.";
    else if (fault.code == OTHER_TOOL || fault.code == HARDWARE_BUSY)
        remedy = "Another profiler, or DCGM, holds the counters: stop it.";
    else if (fault.about_metrics)
        remedy =
            "`joulekit list --counters` shows the metrics; record some of them in another run.";
    jk_counter_lack(
        sensors, "cupti",
        fault.code ? jk_sensors_text(sensors, "%s (CUPTI's error %d)", fault.reason, fault.code)
                   : fault.reason,
        remedy);
    return false;
}

/* NULL, with the reason noted, if it cannot be used. */
static const jk_sampling_plugin *start(jk_sensors *sensors, unsigned *gpus)
{
    const jk_sampling_plugin *plugin = NULL;
    if (jk_plugin_load("sampling", "", (const void **)&plugin, NULL) == JK_OK)
        return note_fault(sensors, plugin->count_gpus(gpus)) ? plugin : NULL;
    jk_counter_lack(sensors, "cupti", "this joulekit was built without CUPTI's headers",
                    "Install the CUDA toolkit 12.6 or later, and build it again.");
    return NULL;
}

static void add_metric(jk_sensors *sensors, size_t series, const char *name, unsigned gpu)
{
    jk_counter_add(sensors, series, name,
                   (jk_channel){.device = jk_sensors_text(sensors, "CUDA device %u", gpu),
                                .role = JK_ROLE_GPU,
                                .quantity = JK_QUANTITY_COUNT,
                                .kind = JK_KIND_MEAN});
}

static void open_gpu(jk_sensors *sensors, const jk_sampling_plugin *plugin,
                     const char *const *names, size_t count, unsigned gpu, unsigned gpus)
{
    gpu_sampling *own =
        jk_sensors_allocate(sensors, sizeof *own + count * sizeof *own->metrics, close_gpu);
    size_t wanted = 0;
    for (size_t i = 0; own && i < count; i++) {
        const char *metric = names[i] + strlen(PREFIX);
        if (jk_counter_on_gpu(sensors, names[i], gpu, gpus))
            own->metrics[wanted++] =
                jk_sensors_text(sensors, "%.*s", (int)strcspn(metric, "@"), metric);
    }
    if (wanted == 0)
        return;
    own->plugin = plugin;
    if (!note_fault(sensors, plugin->open(gpu, own->metrics, wanted, &own->sampling)))
        return;
    size_t series = jk_sensors_add_probe(sensors, (jk_probe){read_gpu, own, PERIOD_NS,
                                                             .shortest_period_ns = PERIOD_NS / 2,
                                                             .longest_period_ns = JK_NS_PER_S});
    for (size_t i = 0; i < count; i++) {
        const char *name = jk_counter_on_gpu(sensors, names[i], gpu, gpus);
        if (name)
            add_metric(sensors, series, name, gpu);
    }
}

static jk_status open_metrics(jk_sensors *sensors, const char *const *names, size_t count,
                              jk_error **error)
{
    unsigned gpus = 0;
    const jk_sampling_plugin *plugin = start(sensors, &gpus);
    for (unsigned gpu = 0; plugin && gpu < gpus; gpu++)
        open_gpu(sensors, plugin, names, count, gpu, gpus);
    return jk_trace_check(sensors->trace, error);
}

static void list_metric(const char *name, void *sensors)
{
    add_metric(sensors, JK_NO_INDEX, jk_sensors_text((jk_sensors *)sensors, PREFIX "%s.sum", name),
               0);
}

static void list_metrics(jk_sensors *sensors)
{
    unsigned gpus = 0;
    const jk_sampling_plugin *plugin = start(sensors, &gpus);
    if (plugin)
        note_fault(sensors, plugin->list(0, list_metric, sensors));
}

const jk_counter_source jk_counters_cupti = {PREFIX, open_metrics, list_metrics};
