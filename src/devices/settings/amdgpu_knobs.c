/* An AMD GPU's clock levels, cap and fan. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "devices/settings/knob_files.h"

typedef struct levels {
    double hertz[32];
    long numbers[32];
    size_t count;
    double active_hz;
} levels;

/* Lines like "1: 800Mhz *". One that begins "S:" is deep sleep, and cannot be chosen. */
static levels read_levels(const char *path)
{
    jk_sysfs_page page = jk_sysfs_whole(path);
    levels found = {.active_hz = NAN};
    char *rest = page.text;
    for (char *line; (line = strsep(&rest, "\n")) && found.count < JK_LENGTH(found.hertz);) {
        const char *colon = strchr(line, ':');
        double hertz = colon ? (double)strtol(colon + 1, NULL, 10) * 1e6 : 0;
        found.active_hz = strchr(line, '*') ? hertz : found.active_hz;
        if (hertz > 0 && jk_is_digit(*line)) {
            found.numbers[found.count] = strtol(line, NULL, 10);
            found.hertz[found.count++] = hertz;
        }
    }
    return found;
}

static jk_status save_level(const jk_knob *knob, jk_knob_state *state, jk_error **error)
{
    return jk_knob_save_file(knob, knob->mode_file, state->parts[0], sizeof state->parts[0], error);
}

/* Which levels are allowed cannot be read back; only the mode and the active level can. */
static jk_status set_level(const jk_knob *knob, double value, jk_error **error)
{
    const levels *offered = knob->driver;
    size_t level = 0;
    char text[24];
    while (level + 1 < offered->count && offered->hertz[level] != value)
        level++;
    JK_TRY(jk_knob_ensure(knob, knob->mode_file, knob->manual, error));
    return jk_knob_write(knob, knob->file,
                         jk_format(text, sizeof text, "%ld", offered->numbers[level]), error);
}

/* Leaving manual mode frees all levels. Where it was manual before, we free them ourselves. */
static jk_status put_level(const jk_knob *knob, const jk_knob_state *state, jk_error **error)
{
    const levels *offered = knob->driver;
    char all[128] = "";
    char one[24];
    JK_TRY(jk_knob_ensure(knob, knob->mode_file, state->parts[0], error));
    if (strcmp(state->parts[0], knob->manual) != 0)
        return JK_OK;
    for (size_t i = 0; i < offered->count; i++)
        jk_text_append(all, sizeof all, " ",
                       jk_format(one, sizeof one, "%ld", offered->numbers[i]));
    return jk_knob_write(knob, knob->file, all, error);
}

static double read_level(const jk_knob *knob)
{
    return read_levels(knob->file).active_hz;
}

static const jk_knob_ops level_ops = {.check = jk_knob_check_files,
                                      .save = save_level,
                                      .set = set_level,
                                      .put_back = put_level,
                                      .read = read_level};

static void add_clock(jk_knobs *knobs, jk_knob knob, const char *hwmon, const char *file)
{
    knob.ops = &level_ops;
    knob.file = jk_knobs_file(knobs, hwmon, file);
    knob.mode_file = jk_knobs_file(knobs, hwmon, "device/power_dpm_force_performance_level");
    knob.manual = "manual";
    levels *offered = jk_sensors_allocate(&knobs->owner, sizeof *offered, NULL);
    if (!offered || !knob.file || !knob.mode_file)
        return;
    *offered = read_levels(knob.file);
    knob.driver = offered;
    jk_knobs_add(knobs, knob, offered->hertz, offered->count);
}

static void add_card(jk_knobs *knobs, const char *hwmon, bool chosen)
{
    const char *device = jk_knobs_text(knobs, "amdgpu/%s", jk_hwmon_device_name(hwmon).text);
    unsigned number = knobs->gpus++;
    const jk_knob card = {.setting = {.device = device,
                                      .group = chosen ? "gpu" : "",
                                      .alias = jk_knobs_text(knobs, "gpu%u", number)},
                          .hardware = device,
                          .lock_path = jk_knobs_file(knobs, hwmon, ".")};
    add_clock(knobs, card, hwmon, "device/pp_dpm_sclk");

    jk_knob knob = card;
    knob.setting.device = jk_knobs_text(knobs, "%s/mem", device);
    knob.setting.group = chosen ? "mem" : "";
    knob.setting.alias = jk_knobs_text(knobs, "mem%u", number);
    add_clock(knobs, knob, hwmon, "device/pp_dpm_mclk");

    knob = card;
    knob.setting.kind = JK_SETTING_CAP;
    knob.ops = &jk_number_in_file;
    knob.file = jk_knobs_file(knobs, hwmon, "power1_cap");
    knob.scale = 1e-6;
    knob.slack = 999999; /* it keeps whole watts */
    /* To the driver, a cap of 0 means the default one. */
    if (knob.file)
        jk_knobs_add_range(knobs, knob, fmax(1, jk_sysfs_number(hwmon, "power1_cap_min") / 1e6),
                           jk_sysfs_number(hwmon, "power1_cap_max") / 1e6);

    knob = card;
    knob.setting.group = chosen ? "fan" : "";
    knob.file = jk_knobs_file(knobs, hwmon, "pwm1");
    knob.mode_file = jk_knobs_file(knobs, hwmon, "pwm1_enable");
    jk_add_fan(knobs, knob);
}

static int by_address(const void *a, const void *b)
{
    return strcmp(jk_hwmon_device_name(*(char *const *)a).text,
                  jk_hwmon_device_name(*(char *const *)b).text);
}

void jk_find_amdgpu_knobs(jk_knobs *knobs)
{
    char which[256];
    bool wanted = jk_knobs_want_gpus(knobs, "amdgpu", which, sizeof which);
    for (char *comma; (comma = strchr(which, ','));)
        *comma = ' ';
    glob_t found = jk_hwmon_find("amdgpu");
    jk_sort(found.gl_pathv, found.gl_pathc, sizeof *found.gl_pathv, by_address);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        bool named = jk_text_is_one_of(jk_hwmon_device_name(found.gl_pathv[i]).text, which) ||
                     jk_text_is_one_of(jk_knobs_text(knobs, "%zu", i), which);
        add_card(knobs, found.gl_pathv[i], wanted && (named || !*which));
    }
    globfree(&found);
}
