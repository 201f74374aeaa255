/* The CPU's events as counters: the kernel's own names, raw codes, and whatever libpfm4 knows. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/plugin.h"
#include "base/text.h"
#include "devices/counters/counters.h"
#include "devices/counters/perf_events.h"
#include "devices/counters/pfm.h"

#define PERIOD_NS (50 * JK_NS_PER_MS)

/* As `perf` spells them. These need no library, so a static build has them too. */
static const struct {
    const char *name;
    uint32_t type;
    uint64_t config;
} generic[] = {
    {"task-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK},
    {"page-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS},
    {"context-switches", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES},
    {"cpu-migrations", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS},
    {"cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
    {"instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS},
    {"cache-references", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES},
    {"cache-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES},
    {"branches", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS},
    {"branch-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES},
    {"stalled-cycles-frontend", PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_FRONTEND},
    {"stalled-cycles-backend", PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_BACKEND},
};

static const jk_channel event_channel = {.device = "cpu",
                                         .role = JK_ROLE_CPU,
                                         .quantity = JK_QUANTITY_COUNT,
                                         .kind = JK_KIND_CUMULATIVE};

typedef struct events {
    size_t count;
    struct {
        jk_perf_event event;
        jk_scaled_count scaled;
    } items[];
} events;

static void read_events(void *state, int64_t now_ns, double *values)
{
    events *all = state;
    (void)now_ns;
    for (size_t i = 0; i < all->count; i++) {
        jk_perf_reading now;
        values[i] = jk_perf_event_read(&all->items[i].event, &now)
                        ? jk_scaled_count_next(&all->items[i].scaled, now)
                        : NAN;
    }
}

static void close_events(void *state)
{
    events *all = state;
    for (size_t i = 0; i < all->count; i++)
        jk_perf_event_close(&all->items[i].event);
}

static void read_busy_time(void *state, int64_t now_ns, double *values)
{
    (void)now_ns;
    *values = 1e9 * jk_machine_cpu_s(*(int *)state);
}

static void add_busy_time(jk_sensors *sensors, const char *name)
{
    int *statistics = jk_sensors_allocate(sensors, sizeof *statistics, NULL);
    if (!statistics)
        return;
    *statistics = jk_sensors_open_file(sensors, "/proc/stat");
    jk_probe probe = {read_busy_time, statistics, PERIOD_NS, .shortest_period_ns = PERIOD_NS};
    jk_counter_add(sensors, jk_sensors_add_probe(sensors, probe), name, event_channel);
}

static jk_status load_pfm(const jk_pfm_plugin **pfm, jk_error **error)
{
    return jk_plugin_load("pfm", "libpfm4-dev", (const void **)pfm, error);
}

static jk_status encode(const char *name, struct perf_event_attr *attributes, jk_error **error)
{
    *attributes = (struct perf_event_attr){0};
    for (size_t i = 0; i < JK_LENGTH(generic); i++)
        if (jk_text_is(name, generic[i].name)) {
            attributes->type = generic[i].type;
            attributes->config = generic[i].config;
            return JK_OK;
        }
    size_t digits = *name == 'r' ? strspn(name + 1, "0123456789abcdefABCDEF") : 0;
    if (digits && digits <= 16 && !name[1 + digits]) {
        attributes->type = PERF_TYPE_RAW;
        attributes->config = strtoull(name + 1, NULL, 16);
        return JK_OK;
    }
    const jk_pfm_plugin *pfm = NULL;
    if (load_pfm(&pfm, NULL) != JK_OK)
        return jk_fail(error, JK_ERROR_SENSOR,
                       "Give its raw code, as in r11, or build with libpfm4-dev.",
                       "the counter '%s' is not known to this build, which lacks libpfm4", name);
    return pfm->encode(name, attributes) ? JK_OK : jk_counter_unknown(name, error);
}

static void explain(jk_sensors *sensors, const char *name, int cause)
{
    if (cause == EACCES || cause == EPERM)
        jk_counter_lack(sensors, name, "perf_event refuses it for lack of permission",
                        "Run with sudo, or: sudo sysctl kernel.perf_event_paranoid=0");
    else if (cause == ENOENT || cause == EOPNOTSUPP || cause == ENODEV || cause == EINVAL)
        jk_counter_lack(
            sensors, name, "this CPU does not count it",
            "A virtual machine often has only the software events, such as task-clock.");
    else
        jk_counter_lack(sensors, name,
                        jk_sensors_text(sensors, "perf_event refuses it: %s", jk_errno_text(cause)),
                        NULL);
}

static jk_status open_events(jk_sensors *sensors, const char *const *names, size_t count,
                             jk_error **error)
{
    events *all =
        jk_sensors_allocate(sensors, sizeof *all + count * sizeof *all->items, close_events);
    size_t series = JK_NO_INDEX;
    for (size_t i = 0; all && i < count; i++) {
        struct perf_event_attr attributes;
        JK_TRY(encode(names[i], &attributes, error));
        bool clock =
            attributes.type == PERF_TYPE_SOFTWARE && attributes.config == PERF_COUNT_SW_TASK_CLOCK;
        jk_perf_event *event = &all->items[all->count].event;
        /* On a CPU rather than a task, that event counts idle time too. */
        if (clock && sensors->subject.root == 0) {
            add_busy_time(sensors, names[i]);
            continue;
        }
        int cause = jk_perf_event_open(event, attributes, sensors->subject);
        if (cause) {
            jk_perf_event_close(event);
            explain(sensors, names[i], cause);
            continue;
        }
        if (all->count++ == 0)
            series =
                jk_sensors_add_probe(sensors, (jk_probe){read_events, all, PERIOD_NS,
                                                         .shortest_period_ns = JK_USUAL_PERIOD_NS});
        jk_counter_add(sensors, series, names[i], event_channel);
        if (event->user_only && !clock)
            jk_trace_warn(
                sensors->trace,
                "the counter %s leaves out what the kernel does; to count that too, run with sudo",
                names[i]);
    }
    return JK_OK;
}

static void list_event(const char *name, void *sensors)
{
    jk_counter_add(sensors, JK_NO_INDEX, name, event_channel);
}

static void list_events(jk_sensors *sensors)
{
    bool hardware = false;
    for (size_t i = 0; i < JK_LENGTH(generic); i++) {
        jk_perf_event event;
        int cause = jk_perf_event_open(
            &event, (struct perf_event_attr){.type = generic[i].type, .config = generic[i].config},
            (jk_subject){.root = getpid()});
        jk_perf_event_close(&event);
        if (cause)
            explain(sensors, generic[i].name, cause);
        else
            list_event(generic[i].name, sensors);
        hardware |= !cause && generic[i].type == PERF_TYPE_HARDWARE;
    }
    const jk_pfm_plugin *pfm = NULL;
    if (hardware && load_pfm(&pfm, NULL) == JK_OK)
        pfm->list(list_event, sensors);
    else if (hardware)
        jk_counter_lack(sensors, "libpfm4",
                        "this build lacks it, and so the names of this CPU's own events",
                        "Give raw codes, as in r11.");
}

const jk_counter_source jk_counters_perf = {"", open_events, list_events};
