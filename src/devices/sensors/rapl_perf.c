/* RAPL through perf_event, where the kernel takes care of wraps. */
#include <errno.h>
#include <linux/perf_event.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/error.h"
#include "devices/sensors/rapl.h"
#include "devices/sysfs.h"

typedef struct counters {
    struct {
        int descriptor;
        double scale;
    } items[JK_MOST_RAPL_COUNTERS];
    size_t count;
    size_t series;
} counters;

static void read_counters(void *state, int64_t now_ns, double *values)
{
    const counters *all = state;
    (void)now_ns;
    for (size_t i = 0; i < all->count; i++) {
        uint64_t count = 0;
        bool good = read(all->items[i].descriptor, &count, sizeof count) == sizeof count;
        values[i] = good ? (double)count * all->items[i].scale : NAN;
    }
}

/* From a list such as "0,28" or "0-1". */
static void find_sites(jk_sensors *sensors, const char *pmu, jk_rapl_sites *sites)
{
    enum {
        MOST_CPUS = 8192
    };
    jk_sysfs_line mask = jk_sysfs_text(pmu, "cpumask");
    for (char *at = mask.text; *at >= '0' && *at <= '9'; at += *at == ',') {
        long first = strtol(at, &at, 10);
        long last = *at == '-' ? strtol(at + 1, &at, 10) : first;
        for (long cpu = first; cpu <= last && cpu < MOST_CPUS; cpu++)
            jk_rapl_sites_add(sensors, sites, (int)cpu, true);
    }
}

/* False if the kernel refuses. */
static bool add_counter(jk_sensors *sensors, counters *all, const char *pmu,
                        const jk_rapl_site *site, jk_rapl_domain domain)
{
    static const char *const events[JK_RAPL_DOMAINS] = {"pkg", "cores", "gpu", "ram", "psys"};
    jk_sysfs_line event = jk_sysfs_text(pmu, "events/energy-%s", events[domain]);
    double scale = jk_sysfs_number(pmu, "events/energy-%s.scale", events[domain]);
    const char *number = strchr(event.text, '=');
    if (!number || !(scale > 0))
        return true;
    struct perf_event_attr attributes = {.type = (uint32_t)fmax(0, jk_sysfs_number(pmu, "type")),
                                         .size = sizeof attributes,
                                         .config = strtoull(number + 1, NULL, 0)};
    jk_track track = jk_rapl_track(sensors, domain == JK_RAPL_PSYS ? "psys" : site->zone, domain);
    int descriptor =
        (int)syscall(SYS_perf_event_open, &attributes, -1, site->cpu, -1, PERF_FLAG_FD_CLOEXEC);
    int cause = errno;
    track.series = descriptor < 0 ? JK_NO_INDEX : all->series;
    jk_sensors_add_track(sensors, track);
    if (descriptor < 0) {
        jk_sensors_lack(sensors, track.channel.id,
                        jk_sensors_text(sensors, "perf_event refuses it: %s", jk_errno_text(cause)),
                        "Run with sudo, or: sudo sysctl kernel.perf_event_paranoid=0");
        return all->count > 0;
    }
    jk_sensors_keep_descriptor(sensors, descriptor);
    all->items[all->count].descriptor = descriptor;
    all->items[all->count++].scale = scale;
    return true;
}

void jk_rapl_open_perf(jk_sensors *sensors)
{
    jk_path pmu = jk_path_rooted("/sys/bus/event_source/devices/power");
    jk_rapl_sites sites = {0};
    find_sites(sensors, pmu.text, &sites);
    counters *all = sites.count ? jk_sensors_allocate(sensors, sizeof *all, NULL) : NULL;
    if (!all)
        return;
    all->series = jk_sensors_add_probe(
        sensors, (jk_probe){read_counters, all, .period_ns = JK_USUAL_PERIOD_NS});
    for (size_t i = 0; i < sites.count; i++)
        for (jk_rapl_domain domain = 0; domain < (i ? JK_RAPL_PSYS : JK_RAPL_DOMAINS); domain++)
            if (!add_counter(sensors, all, pmu.text, &sites.items[i], domain))
                return;
}
