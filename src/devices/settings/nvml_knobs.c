/* An NVIDIA GPU's locked clocks and power limit. */
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/text.h"
#include "devices/sensors/nvml_library.h"
#include "devices/settings/knob.h"

enum {
    GRAPHICS_CLOCK = 0,
    MEMORY_CLOCK = 2,
    VOLTA = 5,
    AMPERE = 7,
    MOST_CLOCKS = 1024
};

static jk_status check(const jk_knob *knob, int code, jk_error **error)
{
    const jk_nvml *nvml = ((const jk_gpu *)knob->driver)->nvml;
    if (code == NVML_OK)
        return JK_OK;
    if (code == NVML_NO_PERMISSION)
        return jk_fail(error, JK_ERROR_SYSTEM,
                       "Run with sudo: the command itself still runs as you.",
                       "%s: no permission to set its %s", knob->setting.device, knob->setting.name);
    const char *text = nvml->error_text ? nvml->error_text(code) : NULL;
    return jk_fail(error, JK_ERROR_SYSTEM, NULL, "%s: cannot set its %s: %s (code %d)",
                   knob->setting.device, knob->setting.name, text ? text : "error", code);
}

/* NVML has no way to ask for permission, so we set the limit to what it is. One who may not do that
 * may not lock a clock either. */
static jk_status hold(const jk_knob *knob, jk_error **error)
{
    const jk_gpu *gpu = knob->driver;
    unsigned milliwatts = 0;
    if (JK_NVML(gpu->nvml, requested_limit, gpu->handle, &milliwatts) != NVML_OK)
        return JK_OK;
    int code = JK_NVML(gpu->nvml, set_limit, gpu->handle, milliwatts);
    return code == NVML_NO_PERMISSION || knob->setting.kind == JK_SETTING_CAP
               ? check(knob, code, error)
               : JK_OK;
}

static double read_limit(const jk_knob *knob)
{
    const jk_gpu *gpu = knob->driver;
    unsigned milliwatts = 0;
    return JK_NVML(gpu->nvml, requested_limit, gpu->handle, &milliwatts) == NVML_OK
               ? milliwatts / 1e3
               : NAN;
}

static jk_status save_limit(const jk_knob *knob, jk_knob_state *state, jk_error **error)
{
    const jk_gpu *gpu = knob->driver;
    unsigned milliwatts = 0;
    JK_TRY(check(knob, JK_NVML(gpu->nvml, requested_limit, gpu->handle, &milliwatts), error));
    jk_format(state->parts[0], sizeof state->parts[0], "%u", milliwatts);
    return JK_OK;
}

static jk_status set_limit(const jk_knob *knob, double watts, jk_error **error)
{
    const jk_gpu *gpu = knob->driver;
    JK_TRY(check(knob, JK_NVML(gpu->nvml, set_limit, gpu->handle, (unsigned)lround(watts * 1e3)),
                 error));
    double read_w = read_limit(knob);
    if (fabs(read_w - watts) < 1)
        return JK_OK;
    return jk_fail(error, JK_ERROR_SYSTEM, NULL,
                   "%s: its cap did not take: %s was set, and it is %s", knob->setting.device,
                   jk_setting_show(JK_SETTING_CAP, watts).text,
                   jk_setting_show(JK_SETTING_CAP, read_w).text);
}

static jk_status put_limit(const jk_knob *knob, const jk_knob_state *state, jk_error **error)
{
    double watts = (double)strtoul(state->parts[0], NULL, 10) / 1e3;
    return read_limit(knob) == watts ? JK_OK : set_limit(knob, watts, error);
}

static const jk_knob_ops limit_ops = {
    .hold = hold, .save = save_limit, .set = set_limit, .put_back = put_limit, .read = read_limit};

static bool is_memory(const jk_knob *knob)
{
    return jk_text_starts(knob->setting.alias, "mem");
}

/* NVML does not tell whether a clock is locked, so it is taken not to have been. */
static jk_status save_clock(const jk_knob *knob, jk_knob_state *state, jk_error **error)
{
    (void)knob;
    (void)error;
    *state = (jk_knob_state){{"unlocked"}};
    return JK_OK;
}

static jk_status lock_clock(const jk_knob *knob, double hertz, jk_error **error)
{
    const jk_gpu *gpu = knob->driver;
    unsigned megahertz = (unsigned)lround(hertz / 1e6);
    return check(knob,
                 is_memory(knob)
                     ? JK_NVML(gpu->nvml, lock_memory, gpu->handle, megahertz, megahertz)
                     : JK_NVML(gpu->nvml, lock_graphics, gpu->handle, megahertz, megahertz),
                 error);
}

static jk_status unlock_clock(const jk_knob *knob, const jk_knob_state *state, jk_error **error)
{
    const jk_gpu *gpu = knob->driver;
    (void)state;
    return check(knob,
                 is_memory(knob) ? JK_NVML(gpu->nvml, unlock_memory, gpu->handle)
                                 : JK_NVML(gpu->nvml, unlock_graphics, gpu->handle),
                 error);
}

static double read_clock(const jk_knob *knob)
{
    const jk_gpu *gpu = knob->driver;
    unsigned megahertz = 0;
    int which = is_memory(knob) ? MEMORY_CLOCK : GRAPHICS_CLOCK;
    return JK_NVML(gpu->nvml, clock, gpu->handle, which, &megahertz) == NVML_OK ? megahertz * 1e6
                                                                                : NAN;
}

static const jk_knob_ops clock_ops = {.hold = hold,
                                      .save = save_clock,
                                      .set = lock_clock,
                                      .put_back = unlock_clock,
                                      .read = read_clock,
                                      .all_or_nothing = true};

static void add_clock(jk_knobs *knobs, jk_knob knob, const unsigned *megahertz, unsigned count)
{
    double hertz[MOST_CLOCKS];
    for (unsigned i = 0; i < count; i++)
        hertz[i] = megahertz[i] * 1e6;
    knob.ops = &clock_ops;
    jk_knobs_add(knobs, knob, hertz, count);
}

/* The graphics clocks are those that go with the fastest memory clock. */
static void add_clocks(jk_knobs *knobs, jk_knob knob, const jk_gpu *gpu, unsigned number)
{
    unsigned memory[MOST_CLOCKS];
    unsigned graphics[MOST_CLOCKS];
    unsigned memory_count = MOST_CLOCKS;
    unsigned count = MOST_CLOCKS;
    unsigned fastest = 0;
    unsigned architecture = AMPERE;
    (void)JK_NVML(gpu->nvml, architecture, gpu->handle, &architecture);
    if (architecture < VOLTA ||
        JK_NVML(gpu->nvml, memory_clocks, gpu->handle, &memory_count, memory) != NVML_OK)
        return;
    for (unsigned i = 0; i < memory_count; i++)
        fastest = memory[i] > fastest ? memory[i] : fastest;
    if (JK_NVML(gpu->nvml, graphics_clocks, gpu->handle, fastest, &count, graphics) == NVML_OK)
        add_clock(knobs, knob, graphics, count);
    knob.setting.device = jk_knobs_text(knobs, "%s/mem", knob.hardware);
    knob.setting.group = *knob.setting.group ? "mem" : "";
    knob.setting.alias = jk_knobs_text(knobs, "mem%u", number);
    if (architecture >= AMPERE)
        add_clock(knobs, knob, memory, memory_count);
}

static void add_gpu(jk_knobs *knobs, jk_gpu *gpu, unsigned number, bool wanted)
{
    const char *device = jk_knobs_text(knobs, "nvml/%s", gpu->uuid);
    jk_knob knob = {.setting = {.device = device,
                                .group = wanted && gpu->chosen ? "gpu" : "",
                                .alias = jk_knobs_text(knobs, "gpu%u", number)},
                    .hardware = device,
                    .driver = gpu};
    add_clocks(knobs, knob, gpu, number);
    unsigned least = 0;
    unsigned most = 0;
    knob.setting.kind = JK_SETTING_CAP;
    knob.ops = &limit_ops;
    if (JK_NVML(gpu->nvml, limit_range, gpu->handle, &least, &most) == NVML_OK)
        jk_knobs_add_range(knobs, knob, least / 1e3, most / 1e3);
}

void jk_find_nvml_knobs(jk_knobs *knobs)
{
    char which[1024];
    bool named = jk_knobs_want_gpus(knobs, "nvml", which, sizeof which);
    const jk_nvml *nvml = jk_nvml_open(&knobs->owner);
    jk_gpus *gpus = nvml ? jk_sensors_allocate(&knobs->owner, sizeof *gpus, NULL) : NULL;
    if (!gpus)
        return;
    jk_nvml_choose(&knobs->owner, nvml, *which ? which : NULL, gpus);
    /* A Jetson's GPU shows here too, but devfreq rules its clock. */
    bool taken = false;
    for (size_t i = 0; i < knobs->all.count; i++)
        taken |= jk_text_equal(knobs->all.items[i].setting.group, "gpu");
    unsigned first = knobs->gpus;
    for (size_t i = 0; i < gpus->count; i++) {
        add_gpu(knobs, &gpus->items[i], first + gpus->items[i].index, named && !taken);
        knobs->gpus = first + gpus->items[i].index + 1;
    }
}
