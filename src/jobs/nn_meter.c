/* A round is one session, in which the node runs without a pause. Latency and energy come from the
 * same repeats, so a change of pace moves both and does a fit no harm. What is in doubt is the
 * power: by what the sensor could not see, and by how much it varied. If that is too much, the node
 * gets a longer round. */
#include "jobs/nn_meter.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/number.h"
#include "base/statistics.h"
#include "base/text.h"

/* The repeats between two looks at the clock: enough to hide the wait for a GPU at their end. */
#define SLICE_S 0.025
#define FIRST_ROUND_S 1.0

enum {
    STRETCHES = 8, /* how steady the power was is judged on so many parts of a round */
    MOST_TRIES = 3
};

/* Both are half a 95% interval, over the mean. */
typedef struct doubts {
    double sensor;
    double unsteadiness;
} doubts;

/* The share of memory that programs cannot have, as IrEne's tables count it. */
static double memory_load(void)
{
    FILE *file = fopen("/proc/meminfo", "re");
    char line[128];
    double total = NAN;
    double available = NAN;
    while (file && fgets(line, sizeof line, file)) {
        const char *number = line + strcspn(line, "0123456789");
        if (jk_text_starts(line, "MemTotal:"))
            jk_number_scan(number, '.', &total);
        else if (jk_text_starts(line, "MemAvailable:"))
            jk_number_scan(number, '.', &available);
    }
    if (file)
        fclose(file);
    return 1 - available / total;
}

/* Of several GPUs, the one that works has the highest figures. */
static void take_conditions(double *values, const jk_result *result)
{
    static const char *const endings[] = {"/load", "/memory-load", "/clock", "/memory-clock"};
    const jk_condition *condition = NULL;
    for (size_t i = 0; (condition = jk_result_condition(result, i)); i++) {
        const jk_channel *channel = condition->channel;
        bool of_gpu = channel->role == JK_ROLE_GPU || jk_text_starts(channel->id, "jetson/gpu/");
        for (size_t k = 0; of_gpu && k < JK_LENGTH(endings); k++)
            if (jk_text_equal(strrchr(channel->id, '/'), endings[k]))
                values[JK_NN_GPU_LOAD + k] = fmax(values[JK_NN_GPU_LOAD + k], condition->mean);
    }
    const jk_summary *run = jk_result_summary(result);
    values[JK_NN_CPU_LOAD] =
        run->machine_cpu_s / run->duration_s / (double)sysconf(_SC_NPROCESSORS_ONLN);
    values[JK_NN_MEMORY_LOAD] = memory_load();
}

static double gpu_energy_j(const jk_summary *run)
{
    double sum_j = NAN;
    const jk_energy *energy = NULL;
    for (size_t i = 0; (energy = jk_summary_channel(run, i)); i++)
        if (energy->in_total && energy->channel->role == JK_ROLE_GPU)
            sum_j = fmax(sum_j, 0) + energy->energy_j;
    return sum_j;
}

/* Adds to each stretch the energy of a channel's corrected curve, taken as steps. */
static void add_stretches(const jk_result *result, size_t channel, double *energies_j)
{
    const jk_summary *run = jk_result_summary(result);
    const double *times_s = NULL;
    const double *power_w = NULL;
    size_t count = jk_result_curve(result, channel, &times_s, &power_w);
    double length_s = run->duration_s / STRETCHES;
    for (size_t i = 1; i < count; i++)
        for (int k = 0; k < STRETCHES && !isnan(power_w[i]); k++) {
            double start_s = run->start_s + k * length_s;
            double shared_s = fmin(times_s[i], start_s + length_s) - fmax(times_s[i - 1], start_s);
            energies_j[k] += fmax(0, shared_s) * power_w[i];
        }
}

static double unsteadiness(const jk_result *result)
{
    double energies_j[STRETCHES] = {0};
    const jk_energy *energy = NULL;
    for (size_t i = 0; (energy = jk_summary_channel(jk_result_summary(result), i)); i++)
        if (energy->in_total)
            add_stretches(result, i, energies_j);
    jk_moments stretches = {0};
    for (size_t k = 0; k < STRETCHES; k++)
        jk_moments_add(&stretches, energies_j[k]);
    return fmax(0, jk_moments_half_width(&stretches) / stretches.mean);
}

static jk_status take_result(jk_nn_meter *meter, const jk_result *result, doubts *doubt,
                             jk_error **error)
{
    const jk_summary *run = jk_result_summary(result);
    const jk_energy *total = jk_summary_total(run);
    if (!total || !(total->energy_j > 0) || total->status == JK_ENERGY_PARTIAL)
        return jk_fail(error, JK_ERROR_SENSOR,
                       "`joulekit list` shows what can be read. What was measured so far is kept.",
                       "the sensors gave no whole total for a node");
    jk_nn_reading *reading = &meter->reading;
    /* The run includes the moments between the slices. */
    double share = meter->round_s / run->duration_s / (double)meter->round_repeats;
    /* No number of repeats makes an estimate's coefficients any better. */
    double half_width_j =
        total->origin == JK_ORIGIN_ESTIMATED ? total->noise_j : (total->high_j - total->low_j) / 2;
    *doubt = (doubts){fmax(0, half_width_j / total->energy_j), unsteadiness(result)};
    for (size_t value = 0; value < JK_NN_VALUES; value++)
        reading->values[value] = NAN;
    reading->values[JK_NN_LATENCY] = meter->round_s / (double)meter->round_repeats;
    reading->values[JK_NN_ENERGY] = meter->options.pue * total->energy_j * share;
    reading->values[JK_NN_GPU_ENERGY] = gpu_energy_j(run) * share;
    reading->values[JK_NN_INTERVAL] = hypot(doubt->sensor, doubt->unsteadiness);
    take_conditions(reading->values, result);
    reading->truth = (jk_nn_truth){total->origin, total->covers, meter->options.pue};
    reading->lacks = total->lacks;
    jk_trace_free(reading->notes);
    if (!(reading->notes = jk_trace_new()))
        return jk_fail_memory(error);
    for (size_t i = 0; jk_result_warning(result, i); i++)
        jk_trace_warn(reading->notes, "%s", jk_result_warning(result, i));
    return JK_OK;
}

static jk_status end_round(jk_nn_meter *meter, doubts *doubt, jk_error **error)
{
    jk_trace *trace = NULL;
    jk_result *result = NULL;
    jk_status status = jk_session_stop(meter->session, &trace, error);
    jk_session_close(meter->session);
    meter->session = NULL;
    if (status == JK_OK)
        status = jk_analyze(trace, NULL, &result, error);
    if (status == JK_OK)
        status = take_result(meter, result, doubt, error);
    jk_result_free(result);
    jk_trace_free(trace);
    return status;
}

/* The length of the next round, or 0 if there is to be none. What a sensor misses is mostly at the
 * two ends, so it shrinks as 1 / time; unsteadiness shrinks as the root of that. */
static double next_round_s(jk_nn_meter *meter, doubts doubt)
{
    const jk_nn_collect_options *options = &meter->options;
    double goal = options->interval_pct / 100;
    double aim = 0.7 * goal; /* for each of the two, which add as squares */
    if (options->fixed_s > 0 || meter->reading.values[JK_NN_INTERVAL] <= goal)
        return 0;
    double for_sensor_s = meter->round_s * doubt.sensor / aim;
    double wanted_s = meter->round_s * fmax(2, pow(doubt.unsteadiness / aim, 2));
    double length_s = fmin(fmax(for_sensor_s, wanted_s), options->longest_s - meter->spent_s);
    /* A sensor needs as much for the nodes that follow. */
    if (doubt.sensor > doubt.unsteadiness)
        meter->sensor_needs_s = fmax(meter->sensor_needs_s, for_sensor_s);
    return length_s > meter->round_s ? length_s : 0;
}

static jk_status start_round(jk_nn_meter *meter, double length_s, jk_error **error)
{
    JK_TRY(jk_session_open(meter->options.session, &meter->session, error));
    meter->length_s = length_s;
    meter->round_s = 0;
    meter->round_repeats = 0;
    return JK_OK;
}

/* Lengthens the slice until it is long enough, which also warms the node up. */
static jk_status warm_up(jk_nn_meter *meter, double seconds, jk_error **error)
{
    const jk_nn_collect_options *options = &meter->options;
    if (meter->repeats >= UINT64_C(1) << 40)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "a node's repeats take no time");
    if (meter->repeats == 0 || seconds < SLICE_S / 2) {
        meter->repeats =
            meter->repeats ? meter->repeats * (uint64_t)fmin(10, SLICE_S / seconds) : 1;
        return JK_OK;
    }
    double length_s = fmin(fmax(FIRST_ROUND_S, meter->sensor_needs_s), options->longest_s);
    meter->spent_s = 0;
    return start_round(meter, options->fixed_s > 0 ? options->fixed_s : length_s, error);
}

static jk_status advance(jk_nn_meter *meter, double seconds, jk_error **error)
{
    if (!meter->session)
        return warm_up(meter, seconds, error);
    meter->round_s += seconds;
    meter->round_repeats += meter->repeats;
    if (meter->round_s < meter->length_s)
        return JK_OK;
    doubts doubt = {0};
    /* One gap in the readings, as from a suspend, must not end hours of collecting. */
    bool last_try = ++meter->tries == MOST_TRIES;
    jk_error *problem = NULL;
    jk_status status = end_round(meter, &doubt, last_try ? error : &problem);
    jk_error_free(problem);
    if (status != JK_OK)
        return last_try ? status : start_round(meter, meter->length_s, error);
    meter->tries = 0;
    meter->spent_s += meter->round_s;
    double length_s = next_round_s(meter, doubt);
    meter->repeats = length_s > 0 ? meter->repeats : 0;
    return length_s > 0 ? start_round(meter, length_s, error) : JK_OK;
}

jk_status jk_nn_meter_step(jk_nn_meter *meter, uint64_t *repeats, jk_error **error)
{
    jk_status status = advance(meter, jk_seconds(jk_now_ns() - meter->slice_began_ns), error);
    *repeats = meter->repeats;
    meter->slice_began_ns = jk_now_ns();
    return status;
}

void jk_nn_meter_free(jk_nn_meter *meter)
{
    jk_session_close(meter->session);
    jk_trace_free(meter->reading.notes);
}
