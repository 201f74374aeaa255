/* Simulated boards. True power follows the measured processes' real CPU time, and the sensor sees
 * it as the real board's would. This shares no code with the correction, so that each checks the
 * other. */
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "devices/device.h"

typedef struct board {
    const char *name;
    jk_role role;
    double idle_w;
    double swing_w; /* for each busy core */
    double tau_s;   /* a low-pass filter, or else: */
    double window_s;
    double update_s;
    double step_w;
    const char *response;
    int64_t period_ms; /* the truth is a mean over it, so it bounds how sharp an edge can be */
} board;

static const board boards[] = {
    {"tx2", JK_ROLE_MODULE, 2, 8, 0.415, 0, 0, 0.075, "lag:415ms", 4},
    {"rtx3090", JK_ROLE_GPU, 125, 300, 0, 1.08, 0.1, 0.01, "boxcar:1.08s@100ms", 10},
    {"a100", JK_ROLE_GPU, 56, 140, 0, 0.025, 0.1, 0.01, "boxcar:25ms@100ms", 10},
};

/* With reads at least a millisecond apart, this holds the longest window and an update. */
enum {
    HISTORY = 2048
};

typedef struct simulation {
    const board *board;
    jk_cpu_watch cpu;
    double cpus;
    double counted_cpu_s;
    int64_t start_ns;
    double filter_w;
    size_t count;
    struct {
        double time_s;
        double energy_j;
    } history[HISTORY];
} simulation;

/* The true energy up to a time; the board was idle before it began. */
static double energy_until(const simulation *sim, double time_s)
{
    size_t oldest = sim->count > HISTORY ? sim->count - HISTORY : 0;
    for (size_t i = sim->count - 1; i > oldest; i--) {
        double start_s = sim->history[(i - 1) % HISTORY].time_s;
        double start_j = sim->history[(i - 1) % HISTORY].energy_j;
        if (start_s <= time_s)
            return start_j + (sim->history[i % HISTORY].energy_j - start_j) * (time_s - start_s) /
                                 (sim->history[i % HISTORY].time_s - start_s);
    }
    return sim->history[oldest % HISTORY].energy_j -
           sim->board->idle_w * (sim->history[oldest % HISTORY].time_s - time_s);
}

static double advance(simulation *sim, double time_s)
{
    const board *kind = sim->board;
    double length_s = time_s - sim->history[(sim->count - 1) % HISTORY].time_s;
    double before_j = sim->history[(sim->count - 1) % HISTORY].energy_j;
    /* The kernel hands out CPU time in ticks. What does not fit into this step goes to the next. */
    double busy_s = fmin(jk_cpu_watch_read(&sim->cpu) - sim->counted_cpu_s, sim->cpus * length_s);
    double true_w = kind->idle_w + kind->swing_w * busy_s / length_s;
    sim->counted_cpu_s += busy_s;
    if (kind->tau_s > 0)
        sim->filter_w = true_w + (sim->filter_w - true_w) * exp(-length_s / kind->tau_s);
    sim->history[sim->count % HISTORY].time_s = time_s;
    sim->history[sim->count++ % HISTORY].energy_j = before_j + true_w * length_s;
    return true_w;
}

static void read_board(void *state, int64_t now_ns, double *values)
{
    simulation *sim = state;
    const board *kind = sim->board;
    /* Any offset does, as long as the updates do not fall on the polls. */
    double time_s = sim->count ? jk_seconds(now_ns - sim->start_ns) + 0.0437 : 0.0437;
    double true_w = kind->idle_w;
    if (sim->count == 0) {
        sim->start_ns = now_ns;
        sim->counted_cpu_s = jk_cpu_watch_read(&sim->cpu);
        sim->history[sim->count++].time_s = time_s;
    } else if (time_s > sim->history[(sim->count - 1) % HISTORY].time_s) {
        true_w = advance(sim, time_s);
    }
    double seen_w = sim->filter_w;
    if (kind->window_s > 0) {
        double updated_s = floor(time_s / kind->update_s) * kind->update_s;
        seen_w = (energy_until(sim, updated_s) - energy_until(sim, updated_s - kind->window_s)) /
                 kind->window_s;
    }
    values[0] = round(seen_w / kind->step_w) * kind->step_w;
    values[1] = true_w;
}

static void close_board(void *state)
{
    jk_cpu_watch_free(&((simulation *)state)->cpu);
}

static jk_status sim_open(jk_sensors *sensors, const char *argument, jk_error **error)
{
    const board *kind = NULL;
    for (size_t i = 0; argument && i < JK_LENGTH(boards); i++)
        kind = strcmp(boards[i].name, argument) == 0 ? &boards[i] : kind;
    if (!kind || jk_trace_find(sensors->trace, "sim/true"))
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL,
                       "name one simulated board: sim:tx2, sim:rtx3090 or sim:a100");
    simulation *sim = jk_sensors_allocate(sensors, sizeof *sim, close_board);
    if (!sim)
        return jk_fail_memory(error);
    sim->board = kind;
    sim->cpu.subject = sensors->subject;
    sim->cpus = (double)sysconf(_SC_NPROCESSORS_ONLN);
    sim->filter_w = kind->idle_w;
    size_t series = jk_sensors_add_probe(
        sensors, (jk_probe){read_board, sim, kind->period_ms * JK_NS_PER_MS,
                            .shortest_period_ns = JK_NS_PER_MS, .reads_given_time = true});
    jk_channel channel = {.id = jk_sensors_text(sensors, "sim/%s", kind->name),
                          .label = kind->name,
                          .device = kind->name,
                          .response = kind->response,
                          .role = kind->role,
                          .origin = JK_ORIGIN_SIMULATED,
                          .counting = JK_COUNTING_PART,
                          .step = kind->step_w,
                          .limit_w = kind->idle_w + kind->swing_w * sim->cpus};
    jk_sensors_add(sensors, series, channel);
    jk_sensors_add(sensors, series,
                   (jk_channel){.id = "sim/true",
                                .label = "true power",
                                .response = "none",
                                .kind = JK_KIND_MEAN,
                                .role = kind->role,
                                .origin = JK_ORIGIN_SIMULATED,
                                .counting = JK_COUNTING_NEVER});
    return JK_OK;
}

const jk_device_ops jk_device_sim = {.name = "sim", .takes_argument = true, .open = sim_open};
