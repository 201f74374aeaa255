/* A stand-in for CUPTI's PM sampling on one GPU, written against NVIDIA's own headers, which
 * refuses calls that come out of order. Each decoding gives three samples of 5 ms, in which a count
 * is 1000 and a percentage 40. Like an A100 it takes an interval only in cycles. */
#include <cupti_pmsampling.h>
#include <cupti_profiler_host.h>
#include <cupti_profiler_target.h>
#include <cupti_target.h>
#include <stdlib.h>
#include <string.h>

static enum {
    LOADED,
    INITIALIZED,
    ENABLED,
    CONFIGURED,
    STARTED
} stage;

static size_t metric_count;
static char object;

#define REQUIRE(condition) \
    if (!(condition))      \
    return CUPTI_ERROR_INVALID_OPERATION

/* Defines a function that requires one thing and does another. */
#define STUB(function, type, condition, ...)                                        \
    CUptiResult function(CUpti_##type##_Params *pParams)                            \
    {                                                                               \
        CUpti_##type##_Params *p = pParams;                                         \
        REQUIRE(p->structSize == CUpti_##type##_Params_STRUCT_SIZE && (condition)); \
        __VA_ARGS__;                                                                \
        return CUPTI_SUCCESS;                                                       \
    }

static const char *known[] = {"sm__inst_executed", "dram__bytes"};

static int all_known(const char **names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strncmp(names[i], "sm__", 4) != 0 && strncmp(names[i], "dram__", 6) != 0)
            return 0;
    return 1;
}

static void evaluate(CUpti_Profiler_Host_EvaluateToGpuValues_Params *p)
{
    for (size_t i = 0; i < p->numMetrics; i++)
        p->pMetricValues[i] = strstr(p->ppMetricNames[i], ".pct") ? 40 : 1000;
}

CUptiResult cuptiProfilerInitialize(CUpti_Profiler_Initialize_Params *pParams)
{
    const char *failure = getenv("STUB_CUPTI_FAIL");
    REQUIRE(pParams->structSize);
    stage = INITIALIZED;
    return failure ? (CUptiResult)strtol(failure, NULL, 10) : CUPTI_SUCCESS;
}

// clang-format off
STUB(cuptiDeviceGetChipName, Device_GetChipName, stage >= INITIALIZED, p->pChipName = "GA100")
STUB(cuptiPmSamplingGetCounterAvailability, PmSampling_GetCounterAvailability, stage >= INITIALIZED,
     p->counterAvailabilityImageSize = 8)
STUB(cuptiProfilerHostInitialize, Profiler_Host_Initialize,
     p->profilerType == CUPTI_PROFILER_TYPE_PM_SAMPLING && p->pCounterAvailabilityImage,
     p->pHostObject = (void *)&object)
STUB(cuptiProfilerHostDeinitialize, Profiler_Host_Deinitialize, p->pHostObject, metric_count = 0)
STUB(cuptiProfilerHostGetBaseMetrics, Profiler_Host_GetBaseMetrics, p->pHostObject,
     p->ppMetricNames = known, p->numMetrics = 2)
STUB(cuptiProfilerHostConfigAddMetrics, Profiler_Host_ConfigAddMetrics,
     all_known(p->ppMetricNames, p->numMetrics), metric_count = p->numMetrics)
STUB(cuptiProfilerHostGetConfigImageSize, Profiler_Host_GetConfigImageSize, metric_count,
     p->configImageSize = 4)
STUB(cuptiProfilerHostGetConfigImage, Profiler_Host_GetConfigImage, p->configImageSize == 4,
     p->pConfigImage[3] = 1)
STUB(cuptiProfilerHostGetNumOfPasses, Profiler_Host_GetNumOfPasses, p->pConfigImage[3],
     p->numOfPasses = (metric_count + 1) / 2)
STUB(cuptiPmSamplingEnable, PmSampling_Enable, stage == INITIALIZED,
     p->pPmSamplingObject = (void *)&object, stage = ENABLED)
STUB(cuptiPmSamplingSetConfig, PmSampling_SetConfig, stage == ENABLED && p->pConfig[3] &&
     p->triggerMode == CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_SYSCLK_INTERVAL, stage = CONFIGURED)
STUB(cuptiPmSamplingGetCounterDataSize, PmSampling_GetCounterDataSize, stage == CONFIGURED,
     p->counterDataSize = 1)
STUB(cuptiPmSamplingCounterDataImageInitialize, PmSampling_CounterDataImage_Initialize,
     stage >= CONFIGURED, *p->pCounterData = 1)
STUB(cuptiPmSamplingStart, PmSampling_Start, stage == CONFIGURED, stage = STARTED)
STUB(cuptiPmSamplingDecodeData, PmSampling_DecodeData, stage == STARTED && *p->pCounterDataImage == 1,
     *p->pCounterDataImage = 3)
STUB(cuptiPmSamplingGetCounterDataInfo, PmSampling_GetCounterDataInfo, stage == STARTED,
     p->numCompletedSamples = *p->pCounterDataImage)
STUB(cuptiPmSamplingCounterDataGetSampleInfo, PmSampling_CounterData_GetSampleInfo, p->sampleIndex < 3,
     p->startTimestamp = 5000000 * p->sampleIndex, p->endTimestamp = p->startTimestamp + 5000000)
STUB(cuptiProfilerHostEvaluateToGpuValues, Profiler_Host_EvaluateToGpuValues, p->rangeIndex < 3,
     evaluate(p))
STUB(cuptiPmSamplingStop, PmSampling_Stop, stage == STARTED, stage = CONFIGURED)
STUB(cuptiPmSamplingDisable, PmSampling_Disable, stage != STARTED, stage = INITIALIZED)
