/* The choice of interface, and the first of them: powercap. */
#include "devices/sensors/rapl.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "devices/files.h"

static const char *const domain_names[JK_RAPL_DOMAINS] = {"package", "core", "uncore", "dram",
                                                          "psys"};

static const char *id_of(jk_sensors *sensors, const char *zone, jk_rapl_domain domain)
{
    if (domain == JK_RAPL_PACKAGE || domain == JK_RAPL_PSYS)
        return jk_sensors_text(sensors, "rapl/%s", zone);
    return jk_sensors_text(sensors, "rapl/%s/%s", zone, domain_names[domain]);
}

jk_track jk_rapl_track(jk_sensors *sensors, const char *zone, jk_rapl_domain domain)
{
    static const jk_role roles[JK_RAPL_DOMAINS] = {JK_ROLE_CPU, JK_ROLE_CPU, JK_ROLE_GPU,
                                                   JK_ROLE_DRAM, JK_ROLE_SYSTEM};
    const char *id = id_of(sensors, zone, domain);
    /* DRAM is listed under its package, but is not included in it. */
    bool inside = domain == JK_RAPL_CORE || domain == JK_RAPL_UNCORE;
    jk_track track = {
        .channel = {.id = id,
                    .label = jk_path_last(id),
                    .device = id + strlen("rapl/"),
                    .parent = inside ? id_of(sensors, zone, JK_RAPL_PACKAGE) : NULL,
                    .response = "none",
                    .quantity = JK_QUANTITY_ENERGY,
                    .kind = JK_KIND_CUMULATIVE,
                    .role = roles[domain],
                    .counting = domain == JK_RAPL_PSYS ? JK_COUNTING_WHOLE : JK_COUNTING_PART}};
    const char *die = strstr(zone, "-die-");
    if (die && strcmp(die, "-die-0") != 0)
        track.twin =
            id_of(sensors, jk_sensors_text(sensors, "%.*s-die-0", (int)(die - zone), zone), domain);
    return track;
}

void jk_rapl_sites_add(jk_sensors *sensors, jk_rapl_sites *sites, int cpu, bool by_die)
{
    jk_path cpus = jk_path_rooted("/sys/devices/system/cpu");
    jk_rapl_site site = {.cpu = cpu};
    site.package =
        (int)fmax(0, jk_sysfs_number(cpus.text, "cpu%d/topology/physical_package_id", cpu));
    site.die = by_die ? (int)fmax(0, jk_sysfs_number(cpus.text, "cpu%d/topology/die_id", cpu)) : 0;
    bool several_dies = false;
    for (size_t i = 0; i < sites->count; i++)
        if (sites->items[i].package == site.package && sites->items[i].die == site.die)
            return;
    if (sites->count == JK_MOST_RAPL_SITES) {
        jk_trace_warn(sensors->trace, "only the first %d CPU packages or dies are read",
                      JK_MOST_RAPL_SITES);
        return;
    }
    sites->items[sites->count++] = site;
    for (size_t i = 0; i < sites->count; i++)
        for (size_t j = 0; j < i; j++)
            several_dies |= sites->items[i].package == sites->items[j].package;
    for (jk_rapl_site *one = sites->items; one < sites->items + sites->count; one++)
        jk_format(one->zone, sizeof one->zone, several_dies ? "package-%d-die-%d" : "package-%d",
                  one->package, one->die);
}

static void add_zone(jk_files *files, const char *folder)
{
    /* intel-rapl:0:1 lies under intel-rapl:0. */
    jk_path top = jk_path_in(folder, "%s", "");
    char *colon = strchr(top.text + (jk_path_last(folder) - folder), ':');
    colon[1 + strcspn(colon + 1, ":/")] = '\0';
    jk_sysfs_line name = jk_sysfs_text(folder, "name");
    jk_sysfs_line zone = jk_sysfs_text(top.text, "name");
    for (jk_rapl_domain domain = 0; domain < JK_RAPL_DOMAINS; domain++) {
        if (!jk_text_starts(name.text, domain_names[domain]))
            continue;
        bool own_zone = domain == JK_RAPL_PACKAGE || domain == JK_RAPL_PSYS;
        jk_track track = jk_rapl_track(files->sensors, own_zone ? name.text : zone.text, domain);
        track.channel.wrap = fmax(0, jk_sysfs_number(folder, "max_energy_range_uj")) / 1e6;
        jk_files_add(files, jk_path_in(folder, "energy_uj").text, 1e-6, track);
    }
}

static void open_powercap(jk_sensors *sensors)
{
    jk_files files = {.sensors = sensors,
                      .period_ns = JK_USUAL_PERIOD_NS,
                      .permission_remedy =
                          "Linux lets only root read it. Run with sudo, or let every user read it "
                          "through perf: sudo sysctl kernel.perf_event_paranoid=0"};
    glob_t zones = jk_sysfs_find("/sys/class/powercap/intel-rapl:*");
    /* This second tree shows the same package again, so it serves only when it is alone. */
    if (zones.gl_pathc == 0)
        zones = jk_sysfs_find("/sys/class/powercap/intel-rapl-mmio:*");
    for (size_t i = 0; i < zones.gl_pathc; i++)
        add_zone(&files, zones.gl_pathv[i]);
    globfree(&zones);
}

static jk_status rapl_open(jk_sensors *sensors, const char *argument, jk_error **error)
{
    static void (*const interfaces[])(jk_sensors *) = {open_powercap, jk_rapl_open_perf,
                                                       jk_rapl_open_msr};
    jk_trace *trace = sensors->trace;
    size_t first_reason = trace->unavailable.count;
    (void)argument;
    for (size_t i = 0; i < JK_LENGTH(interfaces); i++) {
        jk_checkpoint before = jk_sensors_checkpoint(sensors);
        interfaces[i](sensors);
        if (jk_sensors_confirm(sensors, before)) {
            /* Why the earlier ones failed no longer matters. */
            size_t own = trace->unavailable.count - before.unavailable;
            for (size_t j = 0; j < own; j++)
                trace->unavailable.items[first_reason + j] =
                    trace->unavailable.items[before.unavailable + j];
            trace->unavailable.count = first_reason + own;
            return JK_OK;
        }
    }
    if (trace->unavailable.count == first_reason)
        jk_sensors_absent(sensors, "rapl",
                          "no RAPL counters; only Intel and AMD processors have them, and "
                          "virtual machines seldom show them");
    return jk_trace_check(trace, error);
}

const jk_device_ops jk_device_rapl = {.name = "rapl", .automatic = true, .open = rapl_open};
