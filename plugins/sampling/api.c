#include "api.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

#include "../kernels/open_cupti.h"

struct cupti_functions cupti;

static jk_sampling_fault start_fault;
static int gpu_count;

static bool start_cuda(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    __typeof__(cuInit) *initialize = NULL;
    __typeof__(cuDeviceGetCount) *count = NULL;
    *(void **)&initialize = driver ? dlsym(driver, "cuInit") : NULL;
    *(void **)&count = driver ? dlsym(driver, "cuDeviceGetCount") : NULL;
    return initialize && count && initialize(0) == CUDA_SUCCESS &&
           count(&gpu_count) == CUDA_SUCCESS && gpu_count > 0;
}

static jk_sampling_fault load(void)
{
    if (!start_cuda())
        return (jk_sampling_fault){.reason = "CUDA finds no GPU"};
    void *library = open_cupti();
    bool whole = library != NULL;
#define LOAD(name) whole = whole && (*(void **)&cupti.name = dlsym(library, #name));
    FUNCTIONS(LOAD)
    if (!whole)
        return (jk_sampling_fault){.reason = "no CUPTI with PM sampling can be loaded"};
    PARAMETERS(Profiler_Initialize, start, .pPriv = NULL);
    TRY(cuptiProfilerInitialize, start, "CUPTI's profiler does not start");
    return (jk_sampling_fault){0};
}

static void load_once(void)
{
    start_fault = load();
}

jk_sampling_fault count_gpus(unsigned *count)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_once);
    *count = (unsigned)gpu_count;
    return start_fault;
}

jk_sampling_fault open_host(unsigned gpu, host *opened)
{
    *opened = (host){0};
    static const char unusable[] = "this GPU's counters cannot be used";
    PARAMETERS(Device_GetChipName, chip, .deviceIndex = gpu);
    TRY(cuptiDeviceGetChipName, chip, unusable);
    /* The first call gives the size. */
    PARAMETERS(PmSampling_GetCounterAvailability, counters, .deviceIndex = gpu);
    TRY(cuptiPmSamplingGetCounterAvailability, counters, unusable);
    counters.pCounterAvailabilityImage = opened->available =
        calloc(counters.counterAvailabilityImageSize + 1, 1);
    if (!opened->available)
        return (jk_sampling_fault){.reason = "out of memory"};
    TRY(cuptiPmSamplingGetCounterAvailability, counters, unusable);
    PARAMETERS(Profiler_Host_Initialize, start, .profilerType = CUPTI_PROFILER_TYPE_PM_SAMPLING,
               .pChipName = chip.pChipName, .pCounterAvailabilityImage = opened->available);
    TRY(cuptiProfilerHostInitialize, start, unusable);
    opened->object = start.pHostObject;
    return (jk_sampling_fault){0};
}

void close_host(host *opened)
{
    PARAMETERS(Profiler_Host_Deinitialize, end, .pHostObject = opened->object);
    if (opened->object)
        cupti.cuptiProfilerHostDeinitialize(&end);
    free(opened->available);
}
