/* A round is one session, in which the node runs without a pause. Its interval has two parts: how
 * much the pace varies, which is known as it runs, and what the sensor could not see, which is
 * known afterwards. If the second is too wide, the node gets a longer round, as do those after it.
 */
#include "jobs/nn_meter.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/number.h"
#include "base/statistics.h"
#include "base/text.h"

/* Long enough to hide the wait for a GPU at its end. */
#define SLICE_S 0.025
#define FIRST_ROUND_S 1.0

/* Slices that follow each other are alike, so the pace is judged on a few long stretches. */
enum {
    STRETCHES = 10,
    LEAST_SLICES = 3
};

static jk_nn_slice add_up(const jk_nn_meter *meter, size_t first, size_t end)
{
    jk_nn_slice sum = {0};
    for (size_t i = first; i < end; i++) {
        sum.seconds += meter->slices.items[i].seconds;
        sum.repeats += meter->slices.items[i].repeats;
    }
    return sum;
}

/* Half the 95% interval of the time for one repeat, over that time. 0 with one slice. */
static double doubt_of_pace(const jk_nn_meter *meter)
{
    size_t count = meter->slices.count;
    size_t stretches = count < STRETCHES ? count : STRETCHES;
    jk_moments pace = {0};
    for (size_t i = 0; i < stretches; i++) {
        jk_nn_slice stretch = add_up(meter, i * count / stretches, (i + 1) * count / stretches);
        jk_moments_add(&pace, stretch.seconds / (double)stretch.repeats);
    }
    return fmax(0, jk_moments_half_width(&pace) / pace.mean);
}

static bool round_is_over(const jk_nn_meter *meter)
{
    const jk_nn_collect_options *options = &meter->options;
    double seconds = add_up(meter, 0, meter->slices.count).seconds;
    if (options->fixed_s > 0)
        return seconds >= options->fixed_s;
    /* The pace leaves room for the sensor: the two add as squares. */
    return meter->slices.count >= LEAST_SLICES &&
           (seconds >= options->longest_s ||
            (seconds >= meter->enough_s && doubt_of_pace(meter) <= 0.006 * options->interval_pct));
}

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
        if (jk_text_equal(channel->id, "cpu/load"))
            values[JK_NN_CPU_LOAD] = condition->mean;
        for (size_t k = 0; of_gpu && k < JK_LENGTH(endings); k++)
            if (jk_text_equal(strrchr(channel->id, '/'), endings[k]))
                values[JK_NN_GPU_LOAD + k] = fmax(values[JK_NN_GPU_LOAD + k], condition->mean);
    }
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

/* Gives the sensor's part of the interval. */
static jk_status take_result(jk_nn_meter *meter, const jk_result *result, double *doubt,
                             jk_error **error)
{
    const jk_summary *run = jk_result_summary(result);
    const jk_energy *total = jk_summary_total(run);
    if (!total || !(total->energy_j > 0) || total->status == JK_ENERGY_PARTIAL)
        return jk_fail(error, JK_ERROR_SENSOR,
                       "`joulekit list` shows what can be read. What was measured so far is kept.",
                       "the sensors gave no whole total for a node");
    jk_nn_reading *reading = &meter->reading;
    jk_nn_slice all = add_up(meter, 0, meter->slices.count);
    /* The run includes the moments between the slices. */
    double share = all.seconds / run->duration_s / (double)all.repeats;
    /* No number of repeats makes an estimate's coefficients any better. */
    double half_width_j =
        total->origin == JK_ORIGIN_ESTIMATED ? total->noise_j : (total->high_j - total->low_j) / 2;
    *doubt = fmax(0, half_width_j / total->energy_j);
    for (size_t value = 0; value < JK_NN_VALUES; value++)
        reading->values[value] = NAN;
    reading->values[JK_NN_LATENCY] = all.seconds / (double)all.repeats;
    reading->values[JK_NN_ENERGY] = meter->options.pue * total->energy_j * share;
    reading->values[JK_NN_GPU_ENERGY] = gpu_energy_j(run) * share;
    reading->values[JK_NN_INTERVAL] = hypot(*doubt, doubt_of_pace(meter));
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

static jk_status end_round(jk_nn_meter *meter, bool *again, jk_error **error)
{
    const jk_nn_collect_options *options = &meter->options;
    jk_trace *trace = NULL;
    jk_result *result = NULL;
    double doubt = 0;
    jk_status status = jk_session_stop(meter->session, &trace, error);
    jk_session_close(meter->session);
    meter->session = NULL;
    if (status == JK_OK)
        status = jk_analyze(trace, NULL, &result, error);
    if (status == JK_OK)
        status = take_result(meter, result, &doubt, error);
    jk_result_free(result);
    jk_trace_free(trace);
    double seconds = add_up(meter, 0, meter->slices.count).seconds;
    double goal = options->interval_pct / 100;
    *again = status == JK_OK && options->fixed_s == 0 && seconds < options->longest_s &&
             meter->reading.values[JK_NN_INTERVAL] > goal;
    /* What a sensor misses is mostly at the two ends, so it shrinks as 1 / time. */
    if (*again)
        meter->enough_s = seconds * fmax(1.5, doubt / (0.7 * goal));
    return status;
}

static jk_status start_round(jk_nn_meter *meter, jk_error **error)
{
    meter->slices.count = 0;
    meter->enough_s = fmax(meter->enough_s, FIRST_ROUND_S);
    return jk_session_open(meter->options.session, &meter->session, error);
}

static jk_status advance(jk_nn_meter *meter, double seconds, jk_error **error)
{
    if (meter->repeats == 0) {
        meter->repeats = 1;
        return JK_OK;
    }
    /* This warms the node up, too. */
    if (!meter->session && seconds < SLICE_S / 2) {
        meter->repeats *= (uint64_t)fmin(10, SLICE_S / seconds);
        return meter->repeats < UINT64_C(1) << 40
                   ? JK_OK
                   : jk_fail(error, JK_ERROR_ARGUMENT, NULL, "a node's repeats take no time");
    }
    if (!meter->session)
        return start_round(meter, error);
    if (!JK_PUSH(meter->slices, (jk_nn_slice){seconds, meter->repeats}))
        return jk_fail_memory(error);
    if (!round_is_over(meter))
        return JK_OK;
    bool again = false;
    JK_TRY(end_round(meter, &again, error));
    meter->repeats = again ? meter->repeats : 0;
    return again ? start_round(meter, error) : JK_OK;
}

jk_status jk_nn_meter_step(jk_nn_meter *meter, uint64_t *repeats, jk_error **error)
{
    jk_status status = advance(meter, jk_seconds(jk_now_ns() - meter->started_ns), error);
    *repeats = meter->repeats;
    meter->started_ns = jk_now_ns();
    return status;
}

void jk_nn_meter_free(jk_nn_meter *meter)
{
    jk_session_close(meter->session);
    jk_trace_free(meter->reading.notes);
    free(meter->slices.items);
}
