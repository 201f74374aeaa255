/* The GPU samples its counters into a buffer by itself, and each read sums up what is there. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "api.h"

enum {
    INTERVAL = 5000000, /* nanoseconds; or cycles, on a GPU that has only those */
    MOST_SAMPLES = 1024,
    HARDWARE_BUFFER_SIZE = 64 << 20
};

static const jk_sampling_fault none = {0};
static const jk_sampling_fault no_memory = {.reason = "out of memory"};

struct jk_sampling {
    host host;
    CUpti_PmSampling_Object *sampler;
    bool running;
    const char **metrics;
    size_t count;
    uint8_t *config;
    size_t config_size;
    uint8_t *data;
    size_t data_size;
    double sample[];
};

static jk_sampling_fault configure(jk_sampling *own)
{
    static const char unusable[] = "these metrics cannot be configured";
    PARAMETERS(Profiler_Host_ConfigAddMetrics, add, .pHostObject = own->host.object,
               .ppMetricNames = own->metrics, .numMetrics = own->count);
    TRY(cuptiProfilerHostConfigAddMetrics, add,
        "one of the cupti: metrics is not known on this GPU");
    PARAMETERS(Profiler_Host_GetConfigImageSize, size, .pHostObject = own->host.object);
    TRY(cuptiProfilerHostGetConfigImageSize, size, unusable);
    own->config_size = size.configImageSize;
    if (!(own->config = calloc(own->config_size + 1, 1)))
        return no_memory;
    PARAMETERS(Profiler_Host_GetConfigImage, image, .pHostObject = own->host.object,
               .configImageSize = own->config_size, .pConfigImage = own->config);
    TRY(cuptiProfilerHostGetConfigImage, image, unusable);
    PARAMETERS(Profiler_Host_GetNumOfPasses, passes, .configImageSize = own->config_size,
               .pConfigImage = own->config);
    TRY(cuptiProfilerHostGetNumOfPasses, passes, unusable);
    return passes.numOfPasses > 1
               ? (jk_sampling_fault){.reason = "the cupti: metrics cannot all be counted at once"}
               : none;
}

static jk_sampling_fault clear_data(jk_sampling *own)
{
    PARAMETERS(PmSampling_CounterDataImage_Initialize, clear, .pPmSamplingObject = own->sampler,
               .counterDataSize = own->data_size, .pCounterData = own->data);
    TRY(cuptiPmSamplingCounterDataImageInitialize, clear, "there is no room for samples");
    return none;
}

static jk_sampling_fault start(jk_sampling *own, unsigned gpu)
{
    static const char refused[] = "PM sampling does not start";
    PARAMETERS(PmSampling_Enable, enable, .deviceIndex = gpu);
    TRY(cuptiPmSamplingEnable, enable, refused);
    own->sampler = enable.pPmSamplingObject;
    PARAMETERS(PmSampling_SetConfig, set, .pPmSamplingObject = own->sampler,
               .configSize = own->config_size, .pConfig = own->config,
               .hardwareBufferSize = HARDWARE_BUFFER_SIZE, .samplingInterval = INTERVAL,
               .triggerMode = CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_TIME_INTERVAL);
    if (cupti.cuptiPmSamplingSetConfig(&set) != CUPTI_SUCCESS) {
        set.triggerMode = CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_SYSCLK_INTERVAL; /* Turing, A100 */
        TRY(cuptiPmSamplingSetConfig, set, refused);
    }
    PARAMETERS(PmSampling_GetCounterDataSize, size, .pPmSamplingObject = own->sampler,
               .pMetricNames = own->metrics, .numMetrics = own->count, .maxSamples = MOST_SAMPLES);
    TRY(cuptiPmSamplingGetCounterDataSize, size, refused);
    own->data_size = size.counterDataSize;
    jk_sampling_fault fault =
        (own->data = calloc(own->data_size + 1, 1)) ? clear_data(own) : no_memory;
    if (fault.reason)
        return fault;
    PARAMETERS(PmSampling_Start, begin, .pPmSamplingObject = own->sampler);
    TRY(cuptiPmSamplingStart, begin, refused);
    own->running = true;
    return none;
}

static jk_sampling_fault open_sampling(unsigned gpu, const char **metrics, size_t count,
                                       jk_sampling **sampling)
{
    jk_sampling *own = *sampling = calloc(1, sizeof *own + count * sizeof *own->sample);
    if (!own)
        return no_memory;
    own->metrics = metrics;
    own->count = count;
    jk_sampling_fault fault = open_host(gpu, &own->host);
    if (fault.reason)
        return fault;
    fault = configure(own);
    fault.about_metrics = true;
    return fault.reason ? fault : start(own, gpu);
}

/* As in sm__inst_executed.sum, and not in sm__inst_executed.sum.per_second. */
static bool is_count(const char *metric)
{
    static const char *const roll_ups[] = {".sum", ".avg", ".min", ".max"};
    const char *ending = strrchr(metric, '.');
    for (size_t i = 0; ending && i < sizeof roll_ups / sizeof *roll_ups; i++)
        if (strcmp(ending, roll_ups[i]) == 0)
            return true;
    return false;
}

static jk_sampling_fault add_samples(jk_sampling *own, double *sums, double *seconds)
{
    static const char lost[] = "samples were lost";
    PARAMETERS(PmSampling_DecodeData, decode, .pPmSamplingObject = own->sampler,
               .pCounterDataImage = own->data, .counterDataImageSize = own->data_size);
    TRY(cuptiPmSamplingDecodeData, decode, lost);
    PARAMETERS(PmSampling_GetCounterDataInfo, all, .pCounterDataImage = own->data,
               .counterDataImageSize = own->data_size);
    TRY(cuptiPmSamplingGetCounterDataInfo, all, lost);
    for (size_t index = 0; index < all.numCompletedSamples; index++) {
        PARAMETERS(PmSampling_CounterData_GetSampleInfo, one, .pPmSamplingObject = own->sampler,
                   .pCounterDataImage = own->data, .counterDataImageSize = own->data_size,
                   .sampleIndex = index);
        TRY(cuptiPmSamplingCounterDataGetSampleInfo, one, lost);
        PARAMETERS(Profiler_Host_EvaluateToGpuValues, evaluate, .pHostObject = own->host.object,
                   .pCounterDataImage = own->data, .counterDataImageSize = own->data_size,
                   .rangeIndex = index, .ppMetricNames = own->metrics, .numMetrics = own->count,
                   .pMetricValues = own->sample);
        TRY(cuptiProfilerHostEvaluateToGpuValues, evaluate, lost);
        /* The very first sample has no start. */
        if (one.startTimestamp == 0 || one.endTimestamp <= one.startTimestamp)
            continue;
        double length_s = (double)(one.endTimestamp - one.startTimestamp) / 1e9;
        *seconds += length_s;
        for (size_t i = 0; i < own->count; i++)
            sums[i] += own->sample[i] * (is_count(own->metrics[i]) ? 1 : length_s);
    }
    return decode.overflow ? (jk_sampling_fault){.reason = lost} : none;
}

static void read_sampling(jk_sampling *own, double *values)
{
    double seconds = 0;
    memset(values, 0, own->count * sizeof *values);
    bool whole = !add_samples(own, values, &seconds).reason;
    whole &= !clear_data(own).reason;
    for (size_t i = 0; i < own->count; i++)
        values[i] = whole && seconds > 0 ? values[i] / seconds : NAN;
}

static void close_sampling(jk_sampling *own)
{
    PARAMETERS(PmSampling_Stop, stop, .pPmSamplingObject = own->sampler);
    PARAMETERS(PmSampling_Disable, disable, .pPmSamplingObject = own->sampler);
    if (own->running)
        cupti.cuptiPmSamplingStop(&stop);
    if (own->sampler)
        cupti.cuptiPmSamplingDisable(&disable);
    close_host(&own->host);
    free(own->config);
    free(own->data);
    free(own);
}

static jk_sampling_fault list_metrics(unsigned gpu, void (*visit)(const char *, void *),
                                      void *context)
{
    host opened;
    jk_sampling_fault fault = open_host(gpu, &opened);
    PARAMETERS(Profiler_Host_GetBaseMetrics, base, .pHostObject = opened.object,
               .metricType = CUPTI_METRIC_TYPE_COUNTER);
    CUptiResult result =
        fault.reason ? CUPTI_SUCCESS : cupti.cuptiProfilerHostGetBaseMetrics(&base);
    for (size_t i = 0; result == CUPTI_SUCCESS && i < base.numMetrics; i++)
        visit(base.ppMetricNames[i], context);
    close_host(&opened);
    return result == CUPTI_SUCCESS
               ? fault
               : (jk_sampling_fault){"the metrics cannot be listed", .code = (int)result};
}

__attribute__((visibility("default"))) const jk_sampling_plugin jk_plugin_sampling = {
    count_gpus, list_metrics, open_sampling, read_sampling, close_sampling};
