/* An NVIDIA GPU's temperature, clocks, load and throttling, and who else is using it. */
#include <math.h>

#include "devices/sensors/nvml_library.h"

enum {
    MOST_PROCESSES = 256
};

enum reading {
    TEMPERATURE,
    CLOCK,
    MEMORY_CLOCK,
    LOAD,
    MEMORY_LOAD,
    POWER_CAP,
    HEAT,
    SLOWDOWN,
    OTHER_PROCESSES,
    OTHER_LOAD,
    READINGS
};

static const struct {
    const char *name;
    jk_quantity quantity;
} readings[READINGS] = {
    {"temperature", JK_QUANTITY_TEMPERATURE},    {"clock", JK_QUANTITY_FREQUENCY},
    {"memory-clock", JK_QUANTITY_FREQUENCY},     {"load", JK_QUANTITY_LOAD},
    {"memory-load", JK_QUANTITY_LOAD},           {"power-cap", JK_QUANTITY_THROTTLE},
    {"thermal-slowdown", JK_QUANTITY_THROTTLE},  {"hardware-slowdown", JK_QUANTITY_THROTTLE},
    {&JK_OTHER_PROCESSES[1], JK_QUANTITY_COUNT}, {&JK_OTHER_LOAD[1], JK_QUANTITY_LOAD},
};

typedef struct watch {
    jk_gpu gpu;
    jk_subject subject;
    bool offered[READINGS];
    bool started;
    uint32_t earlier[MOST_PROCESSES]; /* those that were there before the command */
    size_t earlier_count;
    unsigned long long last_stamp_us;
} watch;

/* In a container NVML gives the host's process ids, which mean nothing here. Then only a process
 * that was there before the command is known not to be the command. */
static bool is_other(watch *state, uint32_t pid)
{
    if (state->subject.root == 0 || jk_subject_includes(state->subject, (pid_t)pid))
        return false;
    if (jk_process_start((pid_t)pid) >= 0)
        return true;
    if (!state->started && !state->subject.counts_root && state->earlier_count < MOST_PROCESSES)
        state->earlier[state->earlier_count++] = pid;
    for (size_t i = 0; i < state->earlier_count; i++)
        if (state->earlier[i] == pid)
            return true;
    return false;
}

static double count_others(watch *state)
{
    nvml_process processes[MOST_PROCESSES];
    unsigned count = MOST_PROCESSES;
    if (JK_NVML(state->gpu.nvml, compute_processes, state->gpu.handle, &count, processes) !=
        NVML_OK)
        return NAN;
    double others = 0;
    for (unsigned i = 0; i < count && i < MOST_PROCESSES; i++)
        others += is_other(state, processes[i].pid);
    return others;
}

static double load_of_others(watch *state)
{
    nvml_process_load loads[MOST_PROCESSES];
    unsigned count = MOST_PROCESSES;
    int code = JK_NVML(state->gpu.nvml, process_loads, state->gpu.handle, loads, &count,
                       state->last_stamp_us);
    if (code != NVML_OK)
        return code == NVML_NOT_FOUND ? 0 : NAN;
    double others = 0;
    for (unsigned i = 0; i < count && i < MOST_PROCESSES; i++) {
        if (loads[i].stamp_us > state->last_stamp_us)
            state->last_stamp_us = loads[i].stamp_us;
        others += loads[i].sm_pct && is_other(state, loads[i].pid) ? loads[i].sm_pct / 100.0 : 0;
    }
    return fmin(1, others);
}

static double temperature_of(const jk_gpu *gpu)
{
    nvml_temperature newer = {.version = 1 << 24 | sizeof newer};
    unsigned celsius = 0;
    if (JK_NVML(gpu->nvml, temperature_v, gpu->handle, &newer) == NVML_OK)
        return newer.celsius;
    return JK_NVML(gpu->nvml, temperature, gpu->handle, 0, &celsius) == NVML_OK ? (double)celsius
                                                                                : NAN;
}

static double clock_of(const jk_gpu *gpu, int which)
{
    unsigned megahertz = 0;
    return JK_NVML(gpu->nvml, clock, gpu->handle, which, &megahertz) == NVML_OK ? 1e6 * megahertz
                                                                                : NAN;
}

static void read_all(watch *state, double *values)
{
    enum {
        GRAPHICS = 0,
        MEMORY = 2
    };
    const jk_gpu *gpu = &state->gpu;
    unsigned percent[2] = {0};
    unsigned long long reasons = 0;
    bool has_load = JK_NVML(gpu->nvml, utilization, gpu->handle, percent) == NVML_OK;
    bool has_reasons = JK_NVML(gpu->nvml, clock_reasons, gpu->handle, &reasons) == NVML_OK;
    values[TEMPERATURE] = temperature_of(gpu);
    values[CLOCK] = clock_of(gpu, GRAPHICS);
    values[MEMORY_CLOCK] = clock_of(gpu, MEMORY);
    values[LOAD] = has_load ? percent[0] / 100.0 : NAN;
    values[MEMORY_LOAD] = has_load ? percent[1] / 100.0 : NAN;
    values[POWER_CAP] = has_reasons ? (double)((reasons & 0x04) != 0) : NAN;
    values[HEAT] = has_reasons ? (double)((reasons & 0x60) != 0) : NAN;
    values[SLOWDOWN] = has_reasons ? (double)((reasons & 0x88) != 0) : NAN;
    values[OTHER_PROCESSES] = count_others(state);
    values[OTHER_LOAD] = load_of_others(state);
}

static void read_offered(void *context, int64_t now_ns, double *values)
{
    watch *state = context;
    double all[READINGS];
    (void)now_ns;
    read_all(state, all);
    for (size_t i = 0; i < READINGS; i++)
        if (state->offered[i])
            *values++ = all[i];
}

void jk_nvml_watch(jk_sensors *sensors, const jk_gpu *gpu)
{
    watch *state = jk_sensors_allocate(sensors, sizeof *state, NULL);
    if (!state)
        return;
    state->gpu = *gpu;
    state->subject = sensors->subject;
    double first[READINGS];
    read_all(state, first);
    state->started = true;
    size_t series = JK_NO_INDEX;
    for (size_t i = 0; i < READINGS; i++) {
        state->offered[i] = !isnan(first[i]);
        if (state->offered[i] && series == JK_NO_INDEX)
            series = jk_sensors_add_slow_probe(sensors, read_offered, state);
        if (state->offered[i])
            jk_sensors_add(sensors, series,
                           jk_gpu_channel(sensors, gpu, readings[i].name, readings[i].quantity));
    }
}
