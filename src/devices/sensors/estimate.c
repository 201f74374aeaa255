/* With no sensor at all: power as a line through the CPU load. */
#include <unistd.h>

#include "devices/machine.h"

/* The kernel counts load in ticks of 10 ms, so it is no use reading it much faster. */
#define PERIOD_NS (50 * JK_NS_PER_MS)

typedef struct cpu_watts {
    double idle;
    double full;
} cpu_watts;

/* Watts for each logical CPU, which Cloud Carbon Footprint derived from SPECpower results. */
static const cpu_watts average = {0.74, 3.5};
static const cpu_watts least = {0.47, 1.69};
static const cpu_watts most = {3.04, 8.58};

static const struct {
    jk_cpu_vendor vendor;
    unsigned long family;
    unsigned long models[4];
    cpu_watts watts;
} generations[] = {
    {JK_CPU_INTEL, 6, {0x2a, 0x2d}, {2.17, 8.58}},             /* Sandy Bridge */
    {JK_CPU_INTEL, 6, {0x3a, 0x3e}, {3.04, 8.25}},             /* Ivy Bridge */
    {JK_CPU_INTEL, 6, {0x3c, 0x3f, 0x45, 0x46}, {1.00, 4.74}}, /* Haswell */
    {JK_CPU_INTEL, 6, {0x3d, 0x47, 0x4f, 0x56}, {0.71, 3.69}}, /* Broadwell */
    {JK_CPU_INTEL, 6, {0x4e, 0x5e, 0x55}, {0.65, 4.26}}, /* Skylake; Cascade Lake is 0x55 too */
    {JK_CPU_INTEL, 6, {0x9e}, {1.14, 5.42}},             /* Coffee Lake */
    {JK_CPU_AMD, 0x17, {0x01}, {0.82, 2.55}},            /* EPYC 1 */
    {JK_CPU_AMD, 0x17, {0x31}, {0.47, 1.69}},            /* EPYC 2 */
    {JK_CPU_ARM, 0, {0xd0c}, {0.47, 1.69}},              /* Graviton 2 */
};

static cpu_watts watts_of(jk_cpu_model cpu)
{
    for (size_t i = 0; i < JK_LENGTH(generations); i++)
        for (size_t m = 0; m < JK_LENGTH(generations[i].models); m++)
            if (generations[i].vendor == cpu.vendor && generations[i].family == cpu.family &&
                generations[i].models[m] == cpu.model && cpu.model != 0)
                return generations[i].watts;
    return average;
}

/* The table is of servers, and this may be anything, so the bounds are the table's extremes. */
static jk_formula line_from_table(void)
{
    double cpus = (double)sysconf(_SC_NPROCESSORS_ONLN);
    const cpu_watts lines[3] = {watts_of(jk_machine_cpu_model()), least, most};
    jk_formula line = {0};
    for (size_t i = 0; i < 3; i++) {
        line.idle_w[i] = cpus * lines[i].idle;
        line.swing_w[i] = cpus * (lines[i].full - lines[i].idle);
    }
    /* No generation may fall outside the bounds at any load. */
    line.swing_w[2] = line.swing_w[2] > line.swing_w[0] ? line.swing_w[2] : line.swing_w[0];
    return line;
}

/* The two ends are known, but not the way between them: with turbo and shared cores, the first busy
 * CPUs may draw twice their even share, and light code half of it. */
static jk_formula line_from_user(double idle_w, double peak_w)
{
    double swing_w = peak_w - idle_w;
    return (jk_formula){.idle_w = {idle_w, 0.8 * idle_w, 1.25 * idle_w},
                        .swing_w = {swing_w, swing_w / 2, 2 * swing_w}};
}

static jk_status estimate_open(jk_sensors *sensors, const char *argument, jk_error **error)
{
    (void)argument;
    (void)error;
    if (!jk_machine_add_load(
            sensors, (jk_probe){.period_ns = PERIOD_NS, .shortest_period_ns = PERIOD_NS / 2})) {
        jk_sensors_lack(sensors, "estimate", "cannot read /proc/stat", "Mount /proc.");
        return JK_OK;
    }
    bool given = sensors->peak_w > 0;
    jk_track track = {.channel = {.id = "estimate/cpu",
                                  .label = "estimate",
                                  .device = "estimate",
                                  .response = "none",
                                  .quantity = JK_QUANTITY_ENERGY,
                                  .kind = JK_KIND_CUMULATIVE,
                                  .role = JK_ROLE_CPU,
                                  .origin = JK_ORIGIN_ESTIMATED,
                                  .counting = JK_COUNTING_PART,
                                  .limit_w = 1.25 * sensors->peak_w},
                      .formula = given ? line_from_user(sensors->idle_w, sensors->peak_w)
                                       : line_from_table(),
                      .series = JK_NO_INDEX};
    track.formula.kind = JK_FORMULA_LOAD_LINE;
    track.formula.inputs[0] = "cpu/load";
    jk_sensors_add_track(sensors, track);
    return JK_OK;
}

const jk_device_ops jk_device_estimate = {.name = "estimate", .open = estimate_open};
