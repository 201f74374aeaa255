/* Simulated boards. True power follows the measured processes' real CPU time, and the sensor sees
 * it as the real board's would. This shares no code with the correction, so that each checks the
 * other. */
#include <math.h>
#include <unistd.h>

#include "base/error.h"
#include "devices/device.h"
#include "devices/simulated/boards.h"

/* With reads at least a millisecond apart, this holds the longest window and an update. */
enum {
    HISTORY = 2048
};

typedef struct simulation {
    const jk_board *board;
    jk_cpu_watch cpu;
    double cpus;
    double counted_cpu_s;
    int64_t start_ns;
    double filter_w;
    _Atomic double warming_c; /* above the room */
    size_t count;
    struct {
        double time_s;
        double energy_j;
    } history[HISTORY];
} simulation;

/* Made up, and quick, so that an experiment has something to wait for but need not wait long. */
static const double room_c = 30;
static const double cooling_s = 1;

static void warm(simulation *sim, double true_w, double length_s)
{
    const jk_board *kind = sim->board;
    double per_core_c = 30 - 20 * kind->state->fan_above_half;
    double final_c = per_core_c * (true_w - kind->idle_w) / kind->swing_w;
    sim->warming_c = final_c + (sim->warming_c - final_c) * exp(-length_s / cooling_s);
}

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
    const jk_board *kind = sim->board;
    double length_s = time_s - sim->history[(sim->count - 1) % HISTORY].time_s;
    double before_j = sim->history[(sim->count - 1) % HISTORY].energy_j;
    /* The kernel hands out CPU time in ticks. What does not fit into this step goes to the next. */
    double busy_s = fmin(jk_cpu_watch_read(&sim->cpu) - sim->counted_cpu_s, sim->cpus * length_s);
    double true_w = kind->idle_w + jk_board_core_w(kind, jk_board_level(kind)) * busy_s / length_s;
    warm(sim, true_w, length_s);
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
    const jk_board *kind = sim->board;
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

static void read_conditions(void *state, int64_t now_ns, double *values)
{
    const simulation *sim = state;
    size_t level = jk_board_level(sim->board);
    (void)now_ns;
    values[0] = sim->board->clocks_mhz[level] * 1e6;
    values[1] = jk_board_volts(sim->board, level);
    values[2] = room_c + sim->warming_c;
}

static void add_conditions(jk_sensors *sensors, simulation *sim)
{
    static const struct {
        const char *name;
        jk_quantity quantity;
    } conditions[] = {{"clock", JK_QUANTITY_FREQUENCY},
                      {"voltage", JK_QUANTITY_VOLTAGE},
                      {"temperature", JK_QUANTITY_TEMPERATURE}};
    size_t series = jk_sensors_add_slow_probe(sensors, read_conditions, sim);
    for (size_t i = 0; i < JK_LENGTH(conditions); i++)
        jk_sensors_add(sensors, series,
                       (jk_channel){.id = jk_sensors_text(sensors, "sim/%s", conditions[i].name),
                                    .label = jk_sensors_text(sensors, "%s %s", sim->board->name,
                                                             conditions[i].name),
                                    .device = sim->board->name,
                                    .quantity = conditions[i].quantity,
                                    .role = sim->board->role,
                                    .origin = JK_ORIGIN_SIMULATED});
}

static void close_board(void *state)
{
    jk_cpu_watch_free(&((simulation *)state)->cpu);
}

static jk_status sim_open(jk_sensors *sensors, const char *argument, jk_error **error)
{
    const jk_board *kind = NULL;
    JK_TRY(
        jk_board_find(jk_trace_find(sensors->trace, "sim/true") ? NULL : argument, &kind, error));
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
    add_conditions(sensors, sim);
    return JK_OK;
}

const jk_device_ops jk_device_sim = {.name = "sim", .takes_argument = true, .open = sim_open};
