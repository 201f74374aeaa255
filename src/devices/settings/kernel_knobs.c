/* Finds the kernel's own knobs: cpufreq, RAPL, devfreq and fans. A device's name must mean the same
 * after a reboot, so it holds none of the numbers that change with one. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "devices/settings/knob_files.h"

enum {
    MOST_CLOCKS = 512
};

/* False if the file lists none. */
static bool add_listed(jk_knobs *knobs, jk_knob knob, const char *folder, const char *name)
{
    jk_sysfs_page page = jk_sysfs_whole(jk_path_in(folder, "%s", name).text);
    double values[MOST_CLOCKS];
    size_t count = 0;
    for (char *at = page.text; count < MOST_CLOCKS; count++) {
        values[count] = (double)strtoull(at, &at, 10) * knob.scale;
        if (values[count] == 0)
            break;
    }
    jk_knobs_add(knobs, knob, values, count);
    return count > 0;
}

/* Clocks and caps of CPUs all bear on each other, so an experiment holds them as one. */
static jk_knob cpu_knob(jk_knobs *knobs, jk_setting_kind kind)
{
    return (jk_knob){.setting = {.kind = kind, .group = "cpu"},
                     .hardware = "the CPU",
                     .lock_path =
                         jk_knobs_file(knobs, jk_path_rooted("/sys").text, "devices/system/cpu")};
}

static void add_policy(jk_knobs *knobs, const char *folder)
{
    jk_knob knob = cpu_knob(knobs, JK_SETTING_CLOCK);
    knob.setting.device = jk_knobs_text(knobs, "cpufreq/%s", jk_path_last(folder));
    knob.setting.alias = jk_knobs_text(knobs, "cpu%s", jk_path_last(folder) + strlen("policy"));
    knob.ops = &jk_range_of_files;
    knob.file = jk_knobs_file(knobs, folder, "scaling_min_freq");
    knob.upper_file = jk_knobs_file(knobs, folder, "scaling_max_freq");
    knob.actual_file = jk_knobs_file(knobs, folder, "scaling_cur_freq");
    knob.scale = 1e3;
    /* The files of a policy whose CPUs are all offline are there, but cannot be read. */
    bool offline = jk_path_exists(jk_path_in(folder, "affected_cpus").text) &&
                   !*jk_sysfs_text(folder, "affected_cpus").text;
    if (knob.file && knob.upper_file && !offline &&
        !add_listed(knobs, knob, folder, "scaling_available_frequencies"))
        jk_knobs_add_range(knobs, knob, jk_sysfs_number(folder, "cpuinfo_min_freq") * knob.scale,
                           jk_sysfs_number(folder, "cpuinfo_max_freq") * knob.scale);
}

/* Constraint 0 is the long-term limit. */
static void add_zone(jk_knobs *knobs, const char *folder, const char *package, unsigned number)
{
    jk_knob knob = cpu_knob(knobs, JK_SETTING_CAP);
    bool dram = jk_text_is(jk_sysfs_text(folder, "name").text, "dram");
    knob.setting.device = jk_knobs_text(knobs, "rapl/%s%s", package, dram ? "/dram" : "");
    knob.setting.group = dram ? "mem" : "cpu";
    knob.setting.alias = jk_knobs_text(knobs, "%s%u", knob.setting.group, number);
    knob.ops = &jk_number_in_file;
    knob.file = jk_knobs_file(knobs, folder, "constraint_0_power_limit_uw");
    knob.mode_file = jk_knobs_file(knobs, folder, "enabled");
    knob.manual = "1";
    knob.scale = 1e-6;
    knob.slack = 125000;
    /* Firmware often allows more than the rated power, which is all that "max" tells. */
    double most = fmax(jk_sysfs_number(folder, "constraint_0_max_power_uw"),
                       jk_sysfs_number(folder, "constraint_0_power_limit_uw"));
    double least = fmax(1e6, jk_sysfs_number(folder, "constraint_0_min_power_uw"));
    if (knob.file)
        jk_knobs_add_range(knobs, knob, least / 1e6, most / 1e6);
}

void jk_find_cpu_knobs(jk_knobs *knobs)
{
    glob_t found = jk_sysfs_find("/sys/devices/system/cpu/cpufreq/policy*");
    for (size_t i = 0; i < found.gl_pathc; i++)
        add_policy(knobs, found.gl_pathv[i]);
    globfree(&found);
    found = jk_sysfs_find("/sys/class/powercap/intel-rapl:*");
    unsigned packages = 0;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        jk_sysfs_line name = jk_sysfs_text(found.gl_pathv[i], "name");
        if (!jk_text_starts(name.text, "package"))
            continue;
        add_zone(knobs, found.gl_pathv[i], name.text, packages);
        glob_t inner = jk_sysfs_match(found.gl_pathv[i], "intel-rapl:*");
        for (size_t k = 0; k < inner.gl_pathc; k++)
            if (jk_text_is(jk_sysfs_text(inner.gl_pathv[k], "name").text, "dram"))
                add_zone(knobs, inner.gl_pathv[k], name.text, packages);
        globfree(&inner);
        packages++;
    }
    globfree(&found);
}

static void add_devfreq(jk_knobs *knobs, const char *folder)
{
    const char *name = jk_path_last(folder);
    char which[8];
    jk_knob knob = {.setting = {.device = jk_knobs_text(knobs, "devfreq/%s", name),
                                .group = "",
                                .alias = jk_knobs_text(knobs, "%s", name)},
                    .ops = &jk_range_of_files,
                    .lock_path = jk_knobs_file(knobs, folder, "."),
                    .file = jk_knobs_file(knobs, folder, "min_freq"),
                    .upper_file = jk_knobs_file(knobs, folder, "max_freq"),
                    .actual_file = jk_knobs_file(knobs, folder, "cur_freq"),
                    .scale = 1};
    if (!knob.file || !knob.upper_file)
        return;
    if (jk_text_is_one_of(jk_sysfs_text(folder, "device/of_node/name").text,
                          "gpu gp10b gv11b ga10b gb10b") ||
        strcmp(name, "gpu-gpc-0") == 0) {
        knob.setting.group = jk_knobs_want_gpus(knobs, "jetson", which, sizeof which) ? "gpu" : "";
        knob.setting.alias = jk_knobs_text(knobs, "gpu%u", knobs->gpus++);
    } else if (jk_text_is_one_of(name, "bwmgr dmc")) {
        knob.setting.group = "mem";
    }
    add_listed(knobs, knob, folder, "available_frequencies");
}

/* Before Thor, a Jetson's memory clock is its firmware's, and only root sees it. Where
 * its rates are not listed, it rounds a request to one of them, which reading back then shows. */
static void add_jetson_memory(jk_knobs *knobs)
{
    jk_path folder = jk_path_rooted("/sys/kernel/debug/bpmp/debug/clk/emc");
    jk_knob knob = {.setting = {.device = "jetson/emc", .group = "mem", .alias = "emc"},
                    .ops = &jk_number_in_file,
                    .file = jk_knobs_file(knobs, folder.text, "rate"),
                    .mode_file = jk_knobs_file(knobs, folder.text, "mrq_rate_locked"),
                    .manual = "1",
                    .scale = 1};
    if (knob.file && knob.mode_file &&
        !add_listed(knobs, knob, jk_path_rooted("/sys/kernel/debug/emc").text, "available_rates"))
        jk_knobs_add_range(knobs, knob, jk_sysfs_number(folder.text, "min_rate"),
                           jk_sysfs_number(folder.text, "max_rate"));
}

void jk_find_devfreq_knobs(jk_knobs *knobs)
{
    glob_t found = jk_sysfs_find("/sys/class/devfreq/*");
    for (size_t i = 0; i < found.gl_pathc; i++)
        add_devfreq(knobs, found.gl_pathv[i]);
    globfree(&found);
    if (!jk_path_exists(jk_path_rooted("/sys/class/devfreq/bwmgr/max_freq").text))
        add_jetson_memory(knobs);
}

void jk_add_fan(jk_knobs *knobs, jk_knob knob)
{
    if (!knob.file)
        return;
    knob.setting.kind = JK_SETTING_FAN;
    knob.setting.alias = jk_knobs_text(knobs, "fan%u", knobs->fans++);
    knob.ops = &jk_number_in_file;
    knob.lock_path = knob.lock_path ? knob.lock_path : knob.file;
    knob.manual = knob.manual ? knob.manual : "1";
    knob.scale = 1.0 / 255;
    knob.slack = 4;
    jk_knobs_add_range(knobs, knob, 0, 1);
}

/* A mainboard's outputs may drive a pump or another part's fan, so "fan" leaves them out. */
static void add_hwmon_fans(jk_knobs *knobs, const char *hwmon)
{
    jk_sysfs_line name = jk_sysfs_text(hwmon, "name");
    if (jk_text_is(name.text, "amdgpu"))
        return;
    glob_t outputs = jk_sysfs_match(hwmon, "pwm[0-9]");
    for (size_t i = 0; i < outputs.gl_pathc; i++) {
        const char *output = jk_path_last(outputs.gl_pathv[i]);
        const char *device =
            jk_knobs_text(knobs, "hwmon/%s/%s", jk_hwmon_device_name(hwmon).text, output);
        jk_add_fan(knobs,
                   (jk_knob){.setting = {.device = device,
                                         .group = jk_text_is(name.text, "pwmfan") ? "fan" : ""},
                             .file = jk_knobs_file(knobs, hwmon, output),
                             .mode_file = jk_knobs_file(
                                 knobs, hwmon, jk_knobs_text(knobs, "%s_enable", output))});
    }
    globfree(&outputs);
}

void jk_find_fan_knobs(jk_knobs *knobs)
{
    jk_path old = jk_path_rooted("/sys/devices/pwm-fan");
    jk_add_fan(knobs, (jk_knob){.setting = {.device = "jetson/pwm-fan", .group = "fan"},
                                .file = jk_knobs_file(knobs, old.text, "target_pwm"),
                                .mode_file = jk_knobs_file(knobs, old.text, "temp_control"),
                                .manual = "0"});
    glob_t found = jk_sysfs_find("/sys/class/hwmon/hwmon*");
    for (size_t i = 0; i < found.gl_pathc; i++)
        add_hwmon_fans(knobs, found.gl_pathv[i]);
    globfree(&found);
}
