/* Which GPUs are the command's. NVML itself ignores CUDA_VISIBLE_DEVICES. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "devices/sensors/nvml_library.h"

enum {
    MOST_PROCESSES = 512
};

static void list_gpus(jk_sensors *sensors, const jk_nvml *nvml, jk_gpus *gpus)
{
    unsigned count = 0;
    if (JK_NVML(nvml, count, &count) != NVML_OK)
        return;
    for (unsigned i = 0; i < count; i++) {
        if (gpus->count == JK_MOST_GPUS) {
            jk_trace_warn(sensors->trace, "only the first %d of %u GPUs can be read", JK_MOST_GPUS,
                          count);
            return;
        }
        jk_gpu gpu = {.nvml = nvml, .index = i};
        int code = JK_NVML(nvml, by_index, i, &gpu.handle);
        if (code == NVML_OK)
            code = JK_NVML(nvml, uuid, gpu.handle, gpu.uuid, sizeof gpu.uuid);
        if (code == NVML_OK &&
            JK_NVML(nvml, name, gpu.handle, gpu.name, sizeof gpu.name) != NVML_OK)
            *gpu.name = '\0';
        /* CUDA does not count a GPU that it may not use either, as when Slurm gave it to others. */
        if (code == NVML_OK)
            gpus->items[gpus->count++] = gpu;
        else
            jk_trace_add_unavailable(sensors->trace,
                                     (jk_unavailable){jk_sensors_text(sensors, "nvml/%u", i),
                                                      jk_nvml_explain(sensors, nvml, code), NULL,
                                                      code == NVML_NO_PERMISSION});
    }
}

static bool has_prefix(const char *uuid, const char *prefix)
{
    return strncasecmp_l(uuid, prefix, strlen(prefix), jk_c_locale()) == 0;
}

static bool has_slice(const jk_gpu *gpu, const char *entry)
{
    const jk_nvml *nvml = gpu->nvml;
    nvml_device slice = NULL;
    nvml_device parent = NULL;
    if (JK_NVML(nvml, by_uuid, entry, &slice) == NVML_OK &&
        JK_NVML(nvml, mig_parent, slice, &parent) == NVML_OK)
        return parent == gpu->handle;
    unsigned count = 0;
    if (JK_NVML(nvml, mig_count, gpu->handle, &count) != NVML_OK)
        return false;
    for (unsigned i = 0; i < count; i++) {
        char uuid[NVML_TEXT_SIZE];
        if (JK_NVML(nvml, mig_by_index, gpu->handle, i, &slice) == NVML_OK &&
            JK_NVML(nvml, uuid, slice, uuid, sizeof uuid) == NVML_OK && has_prefix(uuid, entry))
            return true;
    }
    return false;
}

static bool matches(const jk_gpu *gpu, long number, const char *entry)
{
    char *end = NULL;
    if (jk_is_digit(*entry))
        return strtol(entry, &end, 10) == number && !*end;
    /* Older drivers name a slice MIG-GPU-UUID/INSTANCE/INSTANCE. */
    if (jk_text_starts(entry, "MIG-GPU-"))
        return has_prefix(entry + strlen("MIG-"), gpu->uuid);
    if (jk_text_starts(entry, "MIG-"))
        return has_slice(gpu, entry);
    return jk_text_starts(entry, "GPU-") && has_prefix(gpu->uuid, entry);
}

/* As in CUDA, the list ends at the first entry that does not name exactly one GPU. Returns that
 * entry's place, or NULL. Numbers are NVML's, or else count the usable GPUs as CUDA's do. */
static const char *choose_listed(jk_gpus *gpus, const char *list, bool nvml_numbers)
{
    for (const char *at = list; *at;) {
        char entry[2 * NVML_TEXT_SIZE];
        size_t length = strcspn(at, ",");
        const char *name = jk_text_trim(jk_format(entry, sizeof entry, "%.*s", (int)length, at));
        jk_gpu *found = NULL;
        size_t count = 0;
        for (size_t i = 0; i < gpus->count; i++)
            if (matches(&gpus->items[i], nvml_numbers ? (long)gpus->items[i].index : (long)i,
                        name)) {
                found = &gpus->items[i];
                count++;
            }
        if (count != 1)
            return at;
        found->chosen = true;
        at += length + (at[length] == ',');
    }
    return NULL;
}

static bool runs_subject(const jk_gpu *gpu, jk_subject subject)
{
    nvml_process processes[MOST_PROCESSES];
    for (int graphics = 0; graphics < 2; graphics++) {
        unsigned count = MOST_PROCESSES;
        int code = graphics ? JK_NVML(gpu->nvml, graphics_processes, gpu->handle, &count, processes)
                            : JK_NVML(gpu->nvml, compute_processes, gpu->handle, &count, processes);
        for (unsigned i = 0; code == NVML_OK && i < count && i < MOST_PROCESSES; i++)
            if (jk_subject_includes(subject, (pid_t)processes[i].pid))
                return true;
    }
    return false;
}

/* A variable as the measured process has it, or NULL. */
static const char *variable_of(jk_sensors *sensors, pid_t other, const char *name)
{
    if (!other)
        return getenv(name);
    FILE *environment = fopen(jk_sensors_text(sensors, "/proc/%d/environ", other), "re");
    const char *value = NULL;
    char *entry = NULL;
    size_t size = 0;
    while (environment && !value && getdelim(&entry, &size, '\0', environment) > 0)
        if (jk_text_starts(entry, name) && entry[strlen(name)] == '=')
            value = jk_sensors_text(sensors, "%s", entry + strlen(name) + 1);
    if (environment)
        fclose(environment);
    else
        jk_trace_warn(sensors->trace,
                      "it is not known which GPUs process %d uses, so all are measured; "
                      "--sensor nvml:N names one",
                      other);
    free(entry);
    return value;
}

/* CUDA puts the fastest first and NVML goes by bus, which is the same only if all are alike. */
static void warn_about_order(jk_sensors *sensors, const jk_gpus *gpus, const char *visible,
                             pid_t other)
{
    bool mixed = false;
    bool all = true;
    for (size_t i = 0; i < gpus->count; i++) {
        mixed |= strcmp(gpus->items[i].name, gpus->items[0].name) != 0;
        all &= gpus->items[i].chosen;
    }
    if (mixed && !all && jk_is_digit(*visible) &&
        !jk_text_equal(variable_of(sensors, other, "CUDA_DEVICE_ORDER"), "PCI_BUS_ID"))
        jk_trace_warn(sensors->trace,
                      "the GPUs differ, so CUDA_VISIBLE_DEVICES=%s may not mean the ones measured; "
                      "set CUDA_DEVICE_ORDER=PCI_BUS_ID, or list UUIDs",
                      visible);
}

static bool any_chosen(const jk_gpus *gpus)
{
    for (size_t i = 0; i < gpus->count; i++)
        if (gpus->items[i].chosen)
            return true;
    return false;
}

void jk_nvml_choose(jk_sensors *sensors, const jk_nvml *nvml, const char *which, jk_gpus *gpus)
{
    list_gpus(sensors, nvml, gpus);
    if (which) {
        const char *wrong = *which ? choose_listed(gpus, which, true) : which;
        for (size_t i = 0; wrong && i < gpus->count; i++)
            gpus->items[i].chosen = false;
        if (wrong)
            jk_sensors_absent(sensors, "nvml",
                              jk_sensors_text(sensors, "no GPU '%s' among the %zu that can be used",
                                              wrong, gpus->count));
        return;
    }
    pid_t other = sensors->subject.root == getpid() ? 0 : sensors->subject.root;
    for (size_t i = 0; other && i < gpus->count; i++)
        gpus->items[i].chosen = runs_subject(&gpus->items[i], sensors->subject);
    if (any_chosen(gpus))
        return;
    const char *visible = variable_of(sensors, other, "CUDA_VISIBLE_DEVICES");
    for (size_t i = 0; !visible && i < gpus->count; i++)
        gpus->items[i].chosen = true;
    if (visible) {
        choose_listed(gpus, visible, false);
        warn_about_order(sensors, gpus, visible, other);
    }
    if (!any_chosen(gpus))
        jk_sensors_absent(sensors, "nvml",
                          gpus->count ? "CUDA_VISIBLE_DEVICES names no GPU" : "NVML finds no GPU");
}
