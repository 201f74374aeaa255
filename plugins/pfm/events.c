/* The names of this CPU's own events. libpfm4's tables take milliseconds to load. */
#include <perfmon/pfmlib_perf_event.h>
#include <pthread.h>
#include <stdio.h>

#include "devices/counters/pfm.h"

static bool started;

static void initialize(void)
{
    started = pfm_initialize() == PFM_SUCCESS;
}

static bool start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, initialize);
    return started;
}

static bool encode(const char *name, struct perf_event_attr *attributes)
{
    pfm_perf_encode_arg_t argument = {.attr = attributes, .size = sizeof argument};
    return start() && pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT,
                                                &argument) == PFM_SUCCESS;
}

/* An event that has unit masks is listed with each. */
static void list_event(int index, void (*visit)(const char *, void *), void *context)
{
    pfm_event_info_t event = {.size = sizeof event};
    if (pfm_get_event_info(index, PFM_OS_PERF_EVENT, &event) != PFM_SUCCESS)
        return;
    bool masked = false;
    for (int i = 0; i < event.nattrs; i++) {
        pfm_event_attr_info_t mask = {.size = sizeof mask};
        char name[256];
        if (pfm_get_event_attr_info(index, i, PFM_OS_PERF_EVENT, &mask) != PFM_SUCCESS ||
            mask.type != PFM_ATTR_UMASK)
            continue;
        snprintf(name, sizeof name, "%s:%s", event.name, mask.name);
        visit(name, context);
        masked = true;
    }
    if (!masked)
        visit(event.name, context);
}

static void list(void (*visit)(const char *, void *), void *context)
{
    for (pfm_pmu_t kind = PFM_PMU_NONE; start() && kind < PFM_PMU_MAX; kind++) {
        pfm_pmu_info_t unit = {.size = sizeof unit};
        if (pfm_get_pmu_info(kind, &unit) != PFM_SUCCESS || !unit.is_present ||
            unit.type != PFM_PMU_TYPE_CORE)
            continue;
        for (int event = unit.first_event; event != -1; event = pfm_get_event_next(event))
            list_event(event, visit, context);
    }
}

__attribute__((visibility("default"))) const jk_pfm_plugin jk_plugin_pfm = {encode, list};
