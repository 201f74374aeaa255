/* A stand-in for libnvidia-ml.so.1, written from NVIDIA's interface and sharing no declaration with
 * the product. GPU i draws STUB_WATTS x (i + 1), and its UUID begins with eight digits i. The other
 * STUB_ variables below say what it offers. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    OK = 0,
    INVALID = 2,
    UNSUPPORTED = 3,
    NO_PERMISSION = 4,
    NOT_FOUND = 6,
    SLICE = 100,
    SLICES = 4
};

typedef uintptr_t handle; /* index + 1; for a MIG slice, plus SLICE x (its number + 1) */

struct field {
    unsigned id, scope;
    long long stamp, latency;
    int type, code;
    union {
        unsigned value;
        unsigned long long room;
    };
};

struct process {
    unsigned pid;
    unsigned long long memory;
    unsigned gpu_instance, compute_instance;
};

struct process_load {
    unsigned pid;
    unsigned long long stamp;
    unsigned sm, memory, encoder, decoder;
};

static double setting(const char *name, double otherwise)
{
    const char *text = getenv(name);
    return text ? strtod(text, NULL) : otherwise;
}

static unsigned milliwatts(handle gpu)
{
    return (unsigned)(1000 * setting("STUB_WATTS", 100) * (double)gpu + 0.5);
}

static int give(unsigned *out, double value)
{
    *out = (unsigned)value;
    return OK;
}

int nvmlInitWithFlags(unsigned flags)
{
    return flags ? INVALID : (int)setting("STUB_INIT_CODE", OK);
}

int nvmlInit_v2(void)
{
    return nvmlInitWithFlags(0);
}

int nvmlShutdown(void)
{
    return OK;
}

const char *nvmlErrorString(int code)
{
    return code == UNSUPPORTED ? "Not Supported" : "Unknown Error";
}

int nvmlSystemGetDriverVersion(char *out, unsigned size)
{
    snprintf(out, size, "%.0f.54.15", setting("STUB_DRIVER", 550));
    return OK;
}

int nvmlDeviceGetCount_v2(unsigned *count)
{
    return give(count, setting("STUB_GPUS", 1));
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, handle *gpu)
{
    *gpu = index + 1;
    if (index == setting("STUB_FORBIDDEN", -1))
        return NO_PERMISSION;
    return index < setting("STUB_GPUS", 1) ? OK : INVALID;
}

int nvmlDeviceGetUUID(handle gpu, char *out, unsigned size)
{
    snprintf(out, size, "%s-%08u-aaaa-bbbb-cccc-%012u", gpu > SLICE ? "MIG" : "GPU",
             (unsigned)(gpu % SLICE - 1) * 11111111, (unsigned)(gpu / SLICE));
    return OK;
}

int nvmlDeviceGetName(handle gpu, char *out, unsigned size)
{
    const char *name =
        getenv(gpu > 1 && getenv("STUB_OTHER_NAME") ? "STUB_OTHER_NAME" : "STUB_NAME");
    snprintf(out, size, "%s", name ? name : "Tesla V100-SXM2-16GB");
    return OK;
}

int nvmlDeviceGetArchitecture(handle gpu, unsigned *architecture)
{
    return gpu ? give(architecture, setting("STUB_ARCHITECTURE", 5)) : INVALID;
}

int nvmlDeviceGetPowerUsage(handle gpu, unsigned *out)
{
    return (double)(gpu - 1) == setting("STUB_POWERLESS", -1) ? UNSUPPORTED
                                                              : give(out, milliwatts(gpu));
}

/* It moves every 100 ms, as the real one does, at STUB_COUNTER times the true rate. */
int nvmlDeviceGetTotalEnergyConsumption(handle gpu, unsigned long long *millijoules)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    long long updates = now.tv_sec * 10 + now.tv_nsec / 100000000;
    *millijoules = 5000 + (unsigned long long)((double)updates / 10 * milliwatts(gpu) *
                                               setting("STUB_COUNTER", 0));
    return getenv("STUB_COUNTER") ? OK : (int)setting("STUB_ENERGY_CODE", UNSUPPORTED);
}

int nvmlDeviceGetFieldValues(handle gpu, int count, struct field *fields)
{
    for (int i = 0; i < count; i++) {
        fields[i].code = getenv("STUB_FIELDS") && (fields[i].id == 185 || fields[i].id == 186)
                             ? OK
                             : UNSUPPORTED;
        fields[i].type = 1;
        fields[i].room = ~0ULL; /* only the member that the type names may be read */
        fields[i].value = milliwatts(gpu) + (fields[i].id == 185 ? 1000 : 0);
    }
    return OK;
}

int nvmlDeviceGetEnforcedPowerLimit(handle gpu, unsigned *out)
{
    return give(out, 2.0 * milliwatts(gpu));
}

int nvmlDeviceGetTemperature(handle gpu, int sensor, unsigned *celsius)
{
    return gpu && sensor == 0 ? give(celsius, 61) : INVALID;
}

/* What has been set outlasts the process, as the driver's does: in files such as limit0, in the
 * folder STUB_STATE. */
static const char *state_path(const char *what, handle gpu, char path[4096])
{
    const char *folder = getenv("STUB_STATE");
    snprintf(path, 4096, "%s/%s%u", folder ? folder : "/nonexistent", what, (unsigned)gpu - 1);
    return path;
}

static double recall(const char *what, handle gpu, double otherwise)
{
    char text[4096];
    FILE *file = fopen(state_path(what, gpu, text), "re");
    if (!file)
        return otherwise;
    double value = fgets(text, sizeof text, file) ? strtod(text, NULL) : otherwise;
    fclose(file);
    return value;
}

/* 0 forgets it. */
static int keep(const char *what, handle gpu, unsigned value)
{
    char path[4096];
    if (getenv("STUB_SET_CODE"))
        return (int)setting("STUB_SET_CODE", OK);
    remove(state_path(what, gpu, path));
    FILE *file = value ? fopen(path, "we") : NULL;
    if (file) {
        fprintf(file, "%u\n", value);
        fclose(file);
    }
    return file || !value ? OK : UNSUPPORTED;
}

int nvmlDeviceGetPowerManagementLimit(handle gpu, unsigned *out)
{
    return give(out, recall("limit", gpu, 300000));
}

int nvmlDeviceGetPowerManagementLimitConstraints(handle gpu, unsigned *least, unsigned *most)
{
    *least = 150000;
    return gpu ? give(most, 300000) : INVALID;
}

int nvmlDeviceSetPowerManagementLimit(handle gpu, unsigned limit)
{
    return limit >= 150000 && limit <= 300000 ? keep("limit", gpu, limit) : INVALID;
}

static int give_clocks(unsigned *count, unsigned *out, unsigned most, unsigned step, unsigned steps)
{
    unsigned room = *count;
    *count = steps;
    for (unsigned i = 0; i < steps && i < room; i++)
        out[i] = most - i * step;
    return room < steps ? 7 : OK;
}

int nvmlDeviceGetSupportedMemoryClocks(handle gpu, unsigned *count, unsigned *megahertz)
{
    return gpu ? give_clocks(count, megahertz, 877, 472, 2) : INVALID;
}

int nvmlDeviceGetSupportedGraphicsClocks(handle gpu, unsigned memory, unsigned *count,
                                         unsigned *megahertz)
{
    return gpu ? give_clocks(count, megahertz, memory == 877 ? 1530 : 630, 150,
                             memory == 877 ? 8 : 2)
               : INVALID;
}

int nvmlDeviceSetGpuLockedClocks(handle gpu, unsigned least, unsigned most)
{
    return least == most ? keep("clock", gpu, most) : INVALID;
}

int nvmlDeviceResetGpuLockedClocks(handle gpu)
{
    return keep("clock", gpu, 0);
}

int nvmlDeviceSetMemoryLockedClocks(handle gpu, unsigned least, unsigned most)
{
    return least == most ? keep("memory", gpu, most) : INVALID;
}

int nvmlDeviceResetMemoryLockedClocks(handle gpu)
{
    return keep("memory", gpu, 0);
}

int nvmlDeviceGetClockInfo(handle gpu, int which, unsigned *megahertz)
{
    return gpu ? give(megahertz,
                      which == 2 ? recall("memory", gpu, 877) : recall("clock", gpu, 1530))
               : INVALID;
}

int nvmlDeviceGetUtilizationRates(handle gpu, unsigned *percent)
{
    percent[1] = 20;
    return gpu ? give(percent, 90) : INVALID;
}

int nvmlDeviceGetCurrentClocksThrottleReasons(handle gpu, unsigned long long *reasons)
{
    *reasons = (unsigned long long)setting("STUB_REASONS", 1);
    return gpu ? OK : INVALID;
}

int nvmlDeviceGetMigMode(handle gpu, unsigned *current, unsigned *pending)
{
    *current = *pending = 1;
    return gpu && getenv("STUB_MIG") ? OK : UNSUPPORTED;
}

int nvmlDeviceGetMaxMigDeviceCount(handle gpu, unsigned *count)
{
    return gpu ? give(count, getenv("STUB_MIG") ? 7 : 0) : INVALID;
}

int nvmlDeviceGetMigDeviceHandleByIndex(handle gpu, unsigned index, handle *slice)
{
    *slice = gpu + (handle)SLICE * (index + 1);
    return index < SLICES ? OK : NOT_FOUND;
}

int nvmlDeviceGetComputeRunningProcesses_v3(handle gpu, unsigned *count, struct process *processes)
{
    unsigned room = *count;
    *count = getenv("STUB_PID") && (double)(gpu - 1) == setting("STUB_PID_GPU", 0);
    if (*count > room)
        return 7;
    if (*count)
        processes[0] = (struct process){.pid = (unsigned)setting("STUB_PID", 0), .memory = 1 << 20};
    return OK;
}

int nvmlDeviceGetProcessUtilization(handle gpu, struct process_load *loads, unsigned *count,
                                    unsigned long long since)
{
    if (!getenv("STUB_PID_LOAD") || (double)(gpu - 1) != setting("STUB_PID_GPU", 0))
        return NOT_FOUND;
    *count = 1;
    if (!loads)
        return 7;
    loads[0] = (struct process_load){(unsigned)setting("STUB_PID", 0), since + 1,
                                     .sm = (unsigned)setting("STUB_PID_LOAD", 0)};
    return OK;
}
