/* The functions of CUPTI that PM sampling takes, loaded when they are needed. */
#pragma once

#include <cupti_pmsampling.h>
#include <cupti_profiler_host.h>
#include <cupti_profiler_target.h>
#include <cupti_target.h>

#include "devices/counters/sampling.h"

// clang-format off
#define FUNCTIONS(X) \
    X(cuptiProfilerInitialize) \
    X(cuptiDeviceGetChipName) \
    X(cuptiPmSamplingGetCounterAvailability) \
    X(cuptiProfilerHostInitialize) \
    X(cuptiProfilerHostDeinitialize) \
    X(cuptiProfilerHostGetBaseMetrics) \
    X(cuptiProfilerHostConfigAddMetrics) \
    X(cuptiProfilerHostGetConfigImageSize) \
    X(cuptiProfilerHostGetConfigImage) \
    X(cuptiProfilerHostGetNumOfPasses) \
    X(cuptiProfilerHostEvaluateToGpuValues) \
    X(cuptiPmSamplingEnable) \
    X(cuptiPmSamplingDisable) \
    X(cuptiPmSamplingSetConfig) \
    X(cuptiPmSamplingStart) \
    X(cuptiPmSamplingStop) \
    X(cuptiPmSamplingGetCounterDataSize) \
    X(cuptiPmSamplingCounterDataImageInitialize) \
    X(cuptiPmSamplingDecodeData) \
    X(cuptiPmSamplingGetCounterDataInfo) \
    X(cuptiPmSamplingCounterDataGetSampleInfo)
// clang-format on

#define DECLARE(name) __typeof__(name) *(name);
extern struct cupti_functions {
    FUNCTIONS(DECLARE)
} cupti;

/* Declares the parameters of a call, which begin with their size. */
#define PARAMETERS(type, name, ...) \
    CUpti_##type##_Params name = {.structSize = CUpti_##type##_Params_STRUCT_SIZE, __VA_ARGS__}

#define TRY(function, parameters, reason)                            \
    do {                                                             \
        CUptiResult result = cupti.function(&(parameters));          \
        if (result != CUPTI_SUCCESS)                                 \
            return (jk_sampling_fault){reason, .code = (int)result}; \
    } while (0)

jk_sampling_fault count_gpus(unsigned *count);

/* What knows a GPU's metrics. */
typedef struct host {
    CUpti_Profiler_Host_Object *object;
    uint8_t *available; /* which of its counters may be used */
} host;

/* Close it in any case. */
jk_sampling_fault open_host(unsigned gpu, host *opened);
void close_host(host *opened);
