#include "devices/sensors/nvml_library.h"

#include <dlfcn.h>
#include <string.h>

#define AT(function) offsetof(jk_nvml, function)

/* Where a function is listed twice, the first name that exists is taken. */
static const struct {
    size_t offset;
    const char *name;
} symbols[] = {
    {AT(init), "nvmlInit_v2"},
    {AT(shutdown), "nvmlShutdown"},
    {AT(error_text), "nvmlErrorString"},
    {AT(driver_version), "nvmlSystemGetDriverVersion"},
    {AT(count), "nvmlDeviceGetCount_v2"},
    {AT(by_index), "nvmlDeviceGetHandleByIndex_v2"},
    {AT(by_uuid), "nvmlDeviceGetHandleByUUID"},
    {AT(uuid), "nvmlDeviceGetUUID"},
    {AT(name), "nvmlDeviceGetName"},
    {AT(architecture), "nvmlDeviceGetArchitecture"},
    {AT(power), "nvmlDeviceGetPowerUsage"},
    {AT(energy), "nvmlDeviceGetTotalEnergyConsumption"},
    {AT(fields), "nvmlDeviceGetFieldValues"},
    {AT(power_limit), "nvmlDeviceGetEnforcedPowerLimit"},
    {AT(power_limit), "nvmlDeviceGetPowerManagementLimit"},
    {AT(clock), "nvmlDeviceGetClockInfo"},
    {AT(temperature), "nvmlDeviceGetTemperature"},
    {AT(temperature_v), "nvmlDeviceGetTemperatureV"},
    {AT(utilization), "nvmlDeviceGetUtilizationRates"},
    {AT(clock_reasons), "nvmlDeviceGetCurrentClocksEventReasons"},
    {AT(clock_reasons), "nvmlDeviceGetCurrentClocksThrottleReasons"},
    {AT(mig_mode), "nvmlDeviceGetMigMode"},
    {AT(mig_count), "nvmlDeviceGetMaxMigDeviceCount"},
    {AT(mig_by_index), "nvmlDeviceGetMigDeviceHandleByIndex"},
    {AT(mig_parent), "nvmlDeviceGetDeviceHandleFromMigDeviceHandle"},
    {AT(compute_processes), "nvmlDeviceGetComputeRunningProcesses_v3"},
    {AT(compute_processes), "nvmlDeviceGetComputeRunningProcesses_v2"},
    {AT(graphics_processes), "nvmlDeviceGetGraphicsRunningProcesses_v3"},
    {AT(graphics_processes), "nvmlDeviceGetGraphicsRunningProcesses_v2"},
    {AT(process_loads), "nvmlDeviceGetProcessUtilization"},
    {AT(requested_limit), "nvmlDeviceGetPowerManagementLimit"},
    {AT(limit_range), "nvmlDeviceGetPowerManagementLimitConstraints"},
    {AT(set_limit), "nvmlDeviceSetPowerManagementLimit"},
    {AT(memory_clocks), "nvmlDeviceGetSupportedMemoryClocks"},
    {AT(graphics_clocks), "nvmlDeviceGetSupportedGraphicsClocks"},
    {AT(lock_graphics), "nvmlDeviceSetGpuLockedClocks"},
    {AT(lock_memory), "nvmlDeviceSetMemoryLockedClocks"},
    {AT(unlock_graphics), "nvmlDeviceResetGpuLockedClocks"},
    {AT(unlock_memory), "nvmlDeviceResetMemoryLockedClocks"},
};

static void shut_down(void *state)
{
    const jk_nvml *nvml = state;
    if (nvml->started && nvml->shutdown)
        nvml->shutdown();
}

const char *jk_nvml_explain(jk_sensors *sensors, const jk_nvml *nvml, int code)
{
    const char *text = nvml->error_text ? nvml->error_text(code) : NULL;
    return jk_sensors_text(sensors, "%s (code %d)", text ? text : "error", code);
}

const jk_nvml *jk_nvml_open(jk_sensors *sensors)
{
    /* It is never unloaded: it may leave threads behind, and the program may be using it too. */
    void *library = dlopen("libnvidia-ml.so.1", RTLD_LAZY | RTLD_LOCAL);
    jk_nvml *nvml = library ? jk_sensors_allocate(sensors, sizeof *nvml, shut_down) : NULL;
    if (!nvml) {
        jk_sensors_absent(sensors, "nvml", "no NVIDIA driver (libnvidia-ml.so.1 was not found)");
        return NULL;
    }
    for (size_t i = JK_LENGTH(symbols); i-- > 0;) {
        void *function = dlsym(library, symbols[i].name);
        if (function)
            memcpy((char *)nvml + symbols[i].offset, &function, sizeof function);
    }
    int code = nvml->init ? nvml->init() : NVML_FUNCTION_NOT_FOUND;
    nvml->started = code == NVML_OK;
    if (nvml->started)
        return nvml;
    const char *reason =
        jk_sensors_text(sensors, "NVML does not start: %s", jk_nvml_explain(sensors, nvml, code));
    if (code == NVML_DRIVER_NOT_LOADED)
        jk_sensors_absent(sensors, "nvml", reason);
    else
        jk_sensors_lack(sensors, "nvml", reason,
                        code == NVML_VERSION_MISMATCH
                            ? "The driver was updated while it was loaded: reboot."
                            : "See whether nvidia-smi works.");
    return NULL;
}

jk_channel jk_gpu_channel(jk_sensors *sensors, const jk_gpu *gpu, const char *what,
                          jk_quantity quantity)
{
    return (jk_channel){.id = jk_sensors_text(sensors, "nvml/%s/%s", gpu->uuid, what),
                        .label = jk_sensors_text(sensors, "GPU %u %s", gpu->index, what),
                        .device = gpu->uuid,
                        .quantity = quantity,
                        .role = JK_ROLE_GPU};
}
