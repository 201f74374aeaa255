/* The GPM functions of the stub NVML, with the layouts of nvml.h by offset. A metric's value is its
 * id, and its samples must be over 100 ms apart and in order. STUB_NO_GPM makes an older GPU. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

int nvmlGpmQueryDeviceSupport(void *gpu, unsigned *support)
{
    support[1] = !getenv("STUB_NO_GPM");
    return gpu && support[0] == 1 ? 0 : 25;
}

int nvmlGpmSampleAlloc(double **sample)
{
    return (*sample = calloc(1, sizeof **sample)) ? 0 : 20;
}

int nvmlGpmSampleFree(double *sample)
{
    free(sample);
    return 0;
}

int nvmlGpmSampleGet(void *gpu, double *sample)
{
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    *sample = (double)now.tv_sec + (double)now.tv_nsec / 1e9;
    return gpu ? 0 : 2;
}

int nvmlGpmMetricsGet(char *request)
{
    uint32_t start[2];
    double *samples[2];
    memcpy(start, request, sizeof start);
    memcpy((void *)samples, request + 8, sizeof samples);
    if (start[0] != 1 || *samples[1] - *samples[0] <= 0.1)
        return 2;
    for (char *metric = request + 24; start[1]--; metric += 40) {
        uint32_t id = 0;
        memcpy(&id, metric, sizeof id);
        memset(metric + 4, 0, 4);
        memcpy(metric + 8, &(double){id}, sizeof(double));
    }
    return 0;
}
