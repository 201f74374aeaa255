/* A stand-in for libcuda.so.1. It writes the PTX that it is given to load.ptx, and a line for each
 * launch to launches.txt; a kernel "runs" by sleeping. STUB_CUDA_FAIL=init or launch makes that
 * fail. */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int things[3]; /* stand for the context, the module and the function */
static bool current;
static uint64_t queued_ns;

static bool fails(const char *step)
{
    const char *wanted = getenv("STUB_CUDA_FAIL");
    return wanted && strcmp(wanted, step) == 0;
}

static int give(void **out, int thing)
{
    *out = &things[thing];
    return 0;
}

static int append(const char *path, const char *text)
{
    FILE *file = fopen(path, "a");
    return !file || fputs(text, file) < 0 || fclose(file) != 0;
}

int cuInit(unsigned flags)
{
    return flags || fails("init") ? 100 : 0;
}

int cuGetErrorString(int code, const char **text)
{
    *text = code == 100 ? "no CUDA-capable device is detected" : "unspecified launch failure";
    return 0;
}

int cuDeviceGetCount(int *count)
{
    *count = 1;
    return 0;
}

int cuDeviceGet(int *device, int number)
{
    return *device = number;
}

int cuDeviceGetAttribute(int *value, int attribute, int device)
{
    *value = attribute == 16 ? 82 : 1536; /* multiprocessors, and threads on each */
    return device || (attribute != 16 && attribute != 39);
}

int cuDevicePrimaryCtxRetain(void **context, int device)
{
    return device || give(context, 0);
}

int cuDevicePrimaryCtxRelease(int device)
{
    return device || append("launches.txt", "released\n");
}

int cuCtxPushCurrent_v2(void *context)
{
    current = context == &things[0];
    return !current;
}

int cuCtxPopCurrent_v2(void **context)
{
    current = false;
    return give(context, 0);
}

int cuModuleLoadData(void **module, const void *ptx)
{
    return !current || append("load.ptx", ptx) || give(module, 1);
}

int cuModuleUnload(void *module)
{
    return module != &things[1];
}

int cuModuleGetFunction(void **function, void *module, const char *name)
{
    return module != &things[1] || strcmp(name, "load") != 0 || give(function, 2);
}

int cuMemAlloc_v2(uint64_t *memory, size_t size)
{
    *memory = size;
    return 0;
}

int cuMemFree_v2(uint64_t memory)
{
    return memory == 0;
}

int cuLaunchKernel(void *function, unsigned x, unsigned y, unsigned z, unsigned width,
                   unsigned height, unsigned depth, unsigned shared, void *stream, void **arguments,
                   void **extra)
{
    char line[64];
    queued_ns = *(uint64_t *)arguments[1];
    snprintf(line, sizeof line, "%u %llu\n", x * y * z * width * height * depth,
             (unsigned long long)queued_ns);
    if (fails("launch") || function != &things[2] || shared || stream || extra)
        return 719;
    return append("launches.txt", line);
}

int cuCtxSynchronize(void)
{
    return usleep((useconds_t)(queued_ns / 1000));
}
