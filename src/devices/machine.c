#include "devices/machine.h"

#include <joulekit/version.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/text.h"
#include "devices/files.h"
#include "devices/launcher.h"

#define CPUS "/sys/devices/system/cpu"

/* A server has hundreds of CPUs, and a few spread over them tell enough. */
enum {
    MOST_WATCHED = 8
};

static size_t stride_of(const glob_t *found)
{
    return (found->gl_pathc + MOST_WATCHED - 1) / MOST_WATCHED;
}

static void note(jk_trace *trace, const char *key, jk_sysfs_line value)
{
    if (*value.text)
        jk_trace_set_metadata(trace, key, value.text);
}

static void describe_clocks(jk_trace *trace)
{
    static const char *const settings[] = {"governor", "min_freq", "max_freq"};
    glob_t policies = jk_sysfs_find(CPUS "/cpufreq/policy*");
    for (size_t i = 0; i < policies.gl_pathc; i += stride_of(&policies))
        for (size_t s = 0; s < JK_LENGTH(settings); s++)
            note(trace,
                 jk_names_format(&trace->names, "cpufreq/%s/%s", jk_path_last(policies.gl_pathv[i]),
                                 settings[s]),
                 jk_sysfs_text(policies.gl_pathv[i], "scaling_%s", settings[s]));
    globfree(&policies);
}

static void describe_place(jk_trace *trace)
{
    jk_place place = jk_launcher_place();
    const jk_fact facts[] = {
        {"job", place.job}, {"step", place.step}, {"rank", place.rank}, {"ranks", place.ranks}};
    for (size_t i = 0; i < JK_LENGTH(facts); i++)
        if (facts[i].value)
            jk_trace_set_metadata(trace, facts[i].key, facts[i].value);
}

void jk_machine_describe(jk_trace *trace)
{
    struct utsname system = {0};
    uname(&system);
    jk_trace_set_metadata(trace, "joulekit", jk_version());
    jk_trace_set_metadata(trace, "host", system.nodename);
    jk_trace_set_metadata(trace, "kernel", system.release);
    jk_trace_set_metadata(trace, "architecture", system.machine);
    jk_trace_set_metadata(trace, "cpus",
                          jk_names_format(&trace->names, "%ld", sysconf(_SC_NPROCESSORS_ONLN)));
    note(trace, "board", jk_sysfs_text(jk_path_rooted("/proc/device-tree").text, "model"));
    note(trace, "board",
         jk_sysfs_text(jk_path_rooted("/sys/firmware/devicetree/base").text, "model"));
    note(trace, "power_mode",
         jk_sysfs_text(jk_path_rooted("/sys/firmware/acpi").text, "platform_profile"));
    describe_clocks(trace);
    describe_place(trace);
}

const char *jk_machine_board(jk_sensors *sensors)
{
    const char *board = jk_trace_metadata(sensors->trace, "board");
    return board ? board : "";
}

static unsigned long hex_after(const char *text, const char *key)
{
    char digits[5];
    const char *at = strstr(text, key);
    return at ? strtoul(jk_format(digits, sizeof digits, "%s", at + strlen(key)), NULL, 16) : 0;
}

jk_cpu_model jk_machine_cpu_model(void)
{
    jk_path cpus = jk_path_rooted(CPUS);
    /* "cpu:type:x86,ven0000fam0006mod0055:feature:..." */
    jk_sysfs_line alias = jk_sysfs_text(cpus.text, "modalias");
    if (strstr(alias.text, "x86,ven")) {
        unsigned long vendor = hex_after(alias.text, ",ven");
        bool amd = vendor == 2 || vendor == 9; /* 9 is Hygon */
        return (jk_cpu_model){vendor == 0 ? JK_CPU_INTEL
                              : amd       ? JK_CPU_AMD
                                          : JK_CPU_OTHER,
                              hex_after(alias.text, "fam"), hex_after(alias.text, "mod")};
    }
    unsigned long id =
        strtoul(jk_sysfs_text(cpus.text, "cpu0/regs/identification/midr_el1").text, NULL, 16);
    return (jk_cpu_model){.vendor = (id >> 24 & 0xff) == 'A' ? JK_CPU_ARM : JK_CPU_OTHER,
                          .model = id >> 4 & 0xfff};
}

typedef struct load {
    int proc_stat;
    double cpus;
} load;

static void read_load(void *state, int64_t now_ns, double *values)
{
    const load *machine = state;
    (void)now_ns;
    values[0] = jk_machine_cpu_s(machine->proc_stat) / machine->cpus;
}

bool jk_machine_add_load(jk_sensors *sensors, jk_probe timing)
{
    load *machine = jk_sensors_allocate(sensors, sizeof *machine, NULL);
    if (!machine)
        return false;
    *machine =
        (load){jk_sensors_open_file(sensors, "/proc/stat"), (double)sysconf(_SC_NPROCESSORS_ONLN)};
    if (machine->proc_stat < 0 || isnan(jk_machine_cpu_s(machine->proc_stat)))
        return false;
    timing.read = read_load;
    timing.state = machine;
    jk_sensors_add(sensors, jk_sensors_add_probe(sensors, timing),
                   (jk_channel){.id = "cpu/load",
                                .label = "CPU load",
                                .device = "CPU",
                                .role = JK_ROLE_CPU,
                                .quantity = JK_QUANTITY_LOAD,
                                .kind = JK_KIND_CUMULATIVE});
    return true;
}

static void watch_clocks(jk_files *files)
{
    glob_t policies = jk_sysfs_find(CPUS "/cpufreq/policy*");
    for (size_t i = 0; i < policies.gl_pathc; i += stride_of(&policies)) {
        const char *policy = jk_path_last(policies.gl_pathv[i]);
        jk_files_watch(files, jk_path_in(policies.gl_pathv[i], "scaling_cur_freq").text, 1e3,
                       (jk_channel){.id = jk_sensors_text(files->sensors, "cpu/%s/clock", policy),
                                    .label = jk_sensors_text(files->sensors, "CPU %s clock",
                                                             policy + strlen("policy")),
                                    .device = "CPU",
                                    .role = JK_ROLE_CPU,
                                    .quantity = JK_QUANTITY_FREQUENCY});
    }
    globfree(&policies);
}

static void watch_throttling(jk_files *files)
{
    static const char *const scopes[] = {"package", "core"};
    glob_t cpus = jk_sysfs_find(CPUS "/cpu[0-9]*");
    for (size_t i = 0; i < cpus.gl_pathc; i += stride_of(&cpus))
        for (size_t s = 0; s < JK_LENGTH(scopes); s++)
            jk_files_watch(
                files,
                jk_path_in(cpus.gl_pathv[i], "thermal_throttle/%s_throttle_count", scopes[s]).text,
                1,
                (jk_channel){.id = jk_sensors_text(files->sensors, "cpu/%s/%s-throttle",
                                                   jk_path_last(cpus.gl_pathv[i]), scopes[s]),
                             .label = "too hot",
                             .device = "CPU",
                             .role = JK_ROLE_CPU,
                             .quantity = JK_QUANTITY_THROTTLE,
                             .kind = JK_KIND_CUMULATIVE});
    globfree(&cpus);
}

void jk_machine_watch_cpu(jk_sensors *sensors)
{
    const int64_t period_ns = jk_sensors_chore_period_ns(sensors);
    jk_files files = {.sensors = sensors};
    if (!jk_trace_find(sensors->trace, "cpu/load"))
        jk_machine_add_load(sensors, (jk_probe){.period_ns = period_ns,
                                                .shortest_period_ns = period_ns,
                                                .longest_period_ns = period_ns});
    /* Each package has a hwmon, whose first temperature is the package's own. */
    glob_t packages = jk_hwmon_find("coretemp k10temp zenpower cpu_thermal");
    for (size_t i = 0; i < packages.gl_pathc; i++)
        jk_files_watch_temperatures(
            &files, packages.gl_pathv[i],
            jk_sensors_text(sensors, "cpu/%s", jk_hwmon_device_name(packages.gl_pathv[i]).text),
            "CPU", 1);
    globfree(&packages);
    watch_clocks(&files);
    watch_throttling(&files);
}
