/* RAPL straight from the model-specific registers: the last resort, and only for root. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "devices/machine.h"
#include "devices/sensors/rapl.h"
#include "devices/sysfs.h"

typedef struct register_set {
    off_t units;
    off_t counters[JK_RAPL_DOMAINS]; /* 0 where there is none */
} register_set;

static const register_set intel = {0x606, {0x611, 0x639, 0x641, 0x619, 0x64d}};
/* AMD's core counter is of one core only, so it is left out. */
static const register_set amd = {0xc0010299, {0xc001029b}};

typedef struct counters {
    struct {
        int descriptor;
        off_t address;
        double unit_j;
    } items[JK_MOST_RAPL_COUNTERS];
    size_t count;
    size_t series;
} counters;

/* The low 32 bits, or NaN. */
static double read_register(int descriptor, off_t address)
{
    uint64_t value = 0;
    return pread(descriptor, &value, sizeof value, address) == sizeof value
               ? (double)(uint32_t)value
               : NAN;
}

static void read_counters(void *state, int64_t now_ns, double *values)
{
    const counters *all = state;
    (void)now_ns;
    for (size_t i = 0; i < all->count; i++)
        values[i] =
            read_register(all->items[i].descriptor, all->items[i].address) * all->items[i].unit_j;
}

/* Some models ignore the units register, or read it differently. */
static double unit_of(jk_cpu_model cpu, jk_rapl_domain domain, uint32_t units)
{
    int exponent = (int)(units >> 8 & 0x1f);
    switch (cpu.vendor == JK_CPU_INTEL && cpu.family == 6 ? cpu.model : 0) {
    case 0x3f: /* Haswell-X */
    case 0x4f: /* Broadwell-X */
    case 0x55: /* Skylake-X, Cascade Lake */
    case 0x6a: /* Ice Lake-X */
    case 0x6c: /* Ice Lake-D */
    case 0x57: /* Xeon Phi */
    case 0x85:
        return ldexp(1, domain == JK_RAPL_DRAM ? -16 : -exponent);
    case 0x8f: /* Sapphire Rapids */
    case 0xcf: /* Emerald Rapids */
        return ldexp(1, domain == JK_RAPL_PSYS ? 0 : -exponent);
    case 0x37: /* Silvermont */
    case 0x4a:
    case 0x4c: /* Airmont */
    case 0x5a:
        return ldexp(1e-6, exponent);
    default:
        return ldexp(1, -exponent);
    }
}

static void add_site(jk_sensors *sensors, counters *all, const jk_rapl_site *site, jk_cpu_model cpu)
{
    int descriptor = jk_sensors_open_file(
        sensors, jk_path_in(jk_path_rooted("/dev/cpu").text, "%d/msr", site->cpu).text);
    if (descriptor < 0) {
        const char *reason =
            jk_sensors_text(sensors, "cannot open its msr device: %s", jk_errno_text(errno));
        jk_track track = jk_rapl_track(sensors, site->zone, JK_RAPL_PACKAGE);
        track.series = JK_NO_INDEX;
        jk_sensors_lack(sensors, jk_sensors_add_track(sensors, track), reason, "Run with sudo.");
        return;
    }
    const register_set *set =
        cpu.vendor != JK_CPU_AMD && read_register(descriptor, intel.units) > 0 ? &intel : &amd;
    double units = read_register(descriptor, set->units);
    jk_rapl_domain end = all->count ? JK_RAPL_PSYS : JK_RAPL_DOMAINS;
    for (jk_rapl_domain domain = 0; units > 0 && domain < end; domain++) {
        /* A counter that a model lacks fails, or stays at zero. */
        if (!set->counters[domain] || !(read_register(descriptor, set->counters[domain]) > 0))
            continue;
        jk_track track =
            jk_rapl_track(sensors, domain == JK_RAPL_PSYS ? "psys" : site->zone, domain);
        track.series = all->series;
        track.channel.step = unit_of(cpu, domain, (uint32_t)units);
        track.channel.wrap = ldexp(track.channel.step, 32);
        jk_sensors_add_track(sensors, track);
        all->items[all->count].descriptor = descriptor;
        all->items[all->count].address = set->counters[domain];
        all->items[all->count++].unit_j = track.channel.step;
    }
}

void jk_rapl_open_msr(jk_sensors *sensors)
{
    jk_cpu_model cpu = jk_machine_cpu_model();
    jk_rapl_sites sites = {0};
    glob_t cpus = jk_sysfs_find("/dev/cpu/[0-9]*");
    for (size_t i = 0; i < cpus.gl_pathc; i++)
        if (jk_path_exists(jk_path_in(cpus.gl_pathv[i], "msr").text))
            jk_rapl_sites_add(sensors, &sites,
                              (int)strtol(jk_path_last(cpus.gl_pathv[i]), NULL, 10),
                              cpu.vendor == JK_CPU_INTEL);
    globfree(&cpus);
    counters *all = sites.count ? jk_sensors_allocate(sensors, sizeof *all, NULL) : NULL;
    if (!all)
        return;
    all->series = jk_sensors_add_probe(
        sensors, (jk_probe){read_counters, all, .period_ns = JK_USUAL_PERIOD_NS});
    for (size_t i = 0; i < sites.count; i++)
        add_site(sensors, all, &sites.items[i], cpu);
}
