#include "devices/instruments/bricklet.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/random.h"
#include "base/units.h"
#include "trace/clocks.h"

/* No other function is ever sent, but those of the firmwares below. None writes to flash. */
enum {
    SET_AVERAGING = 13,
    GET_AVERAGING = 14,
    TELLTALE = 21 /* whose reply tells the firmwares apart */
};

enum {
    SYNC_BURST = 8
};

#define SYNC_PERIOD_NS (200 * JK_NS_PER_MS)
#define CHECK_PERIOD_NS JK_NS_PER_S

/* The same numbers mean different things in each: 20 is power in one and current in another. */
typedef struct jk_firmware {
    const char *name;
    size_t telltale_size;
    uint8_t set_callback; /* its getter follows it, and then the callback */
    size_t setting_size;
    uint8_t get_clock;
} firmware;

static const firmware firmwares[] = {
    {"stock", 0, 10, 14, 0},
    {"power-time", 4, 18, 1, 21},
    {"timestamp", 8, 26, 1, 29},
};

static jk_status call(jk_bricklet *bricklet, uint8_t function, const void *payload, size_t size,
                      void *answer, size_t answer_size, jk_error **error)
{
    jk_packet reply;
    JK_TRY(jk_brickd_call(bricklet->brickd,
                          (jk_request){bricklet->uid, bricklet->id, function, payload, size},
                          &reply, error));
    if (reply.error >> 6 || jk_payload_size(&reply) != answer_size)
        return jk_fail(error, JK_ERROR_SENSOR, NULL,
                       "%s: its reply to function %d has error code %d and %zu bytes", bricklet->id,
                       function, reply.error >> 6, jk_payload_size(&reply));
    if (answer)
        memcpy(answer, reply.payload, answer_size);
    return JK_OK;
}

/* The INA226 converts voltage and current in turn, and averages several such pairs. */
static int64_t cycle_ns(const uint8_t averaging[3])
{
    static const int64_t counts[] = {1, 4, 16, 64, 128, 256, 512, 1024};
    static const int64_t times_us[] = {140, 204, 332, 588, 1100, 2116, 4156, 8244};
    return 1000 * counts[averaging[0]] * (times_us[averaging[1]] + times_us[averaging[2]]);
}

/* The longest cycle within the period, so that each sample is new and covers the most. */
static void suit_period(jk_bricklet *bricklet)
{
    for (uint8_t count = 0; count < 8; count++)
        for (uint8_t time = 0; time < 8; time++) {
            uint8_t setting[3] = {count, time, time};
            if (cycle_ns(setting) <= bricklet->period_ns &&
                cycle_ns(setting) > cycle_ns(bricklet->averaging))
                memcpy(bricklet->averaging, setting, sizeof setting);
        }
    /* These send each conversion, but no more than one a millisecond. */
    if (bricklet->firmware->get_clock)
        bricklet->period_ns = cycle_ns(bricklet->averaging) > JK_NS_PER_MS
                                  ? cycle_ns(bricklet->averaging)
                                  : JK_NS_PER_MS;
}

static void add_channels(jk_bricklet *bricklet, jk_sensors *sensors)
{
    bool stamps = bricklet->firmware->get_clock;
    jk_origin origin = bricklet->simulated ? JK_ORIGIN_SIMULATED : JK_ORIGIN_MEASURED;
    bricklet->series = jk_sensors_add_stream(sensors, bricklet->period_ns);
    /* A stamp marks the end of the averaging. A stock sample is of unknown age. */
    jk_sensors_add(sensors, bricklet->series,
                   (jk_channel){.id = bricklet->id,
                                .label = strchr(bricklet->id, '/') + 1,
                                .kind = stamps ? JK_KIND_MEAN : JK_KIND_INSTANT,
                                .response = stamps ? "none" : NULL,
                                .response_stdev_s = stamps ? 0 : jk_seconds(bricklet->period_ns),
                                .origin = origin,
                                .step = 1e-3,
                                .limit_w = 720});
    if (!stamps)
        return;
    const char *endings[] = {JK_CLOCK_STAMP, JK_CLOCK_SYNC, JK_CLOCK_ROUND_TRIP};
    bricklet->sync_series = jk_sensors_add_stream(sensors, SYNC_PERIOD_NS);
    for (size_t i = 0; i < JK_LENGTH(endings); i++)
        jk_sensors_add(
            sensors, i ? bricklet->sync_series : bricklet->series,
            (jk_channel){.id = jk_sensors_text(sensors, "%s%s", bricklet->id, endings[i]),
                         .device = bricklet->id,
                         .quantity = JK_QUANTITY_TIME,
                         .origin = origin,
                         .step = i < 2 ? 1e-3 : 0});
}

jk_status jk_bricklet_open(jk_bricklet *bricklet, jk_sensors *sensors, jk_error **error)
{
    jk_packet reply;
    JK_TRY(jk_brickd_call(bricklet->brickd,
                          (jk_request){bricklet->uid, bricklet->id, .function = TELLTALE}, &reply,
                          error));
    bricklet->firmware = firmwares;
    for (size_t i = 0; i < JK_LENGTH(firmwares) && reply.error >> 6 == 0; i++)
        if (firmwares[i].telltale_size == jk_payload_size(&reply))
            bricklet->firmware = &firmwares[i];
    double period_ms = round(1000 * jk_sensors_period_s(sensors, jk_seconds(JK_USUAL_PERIOD_NS)));
    bricklet->period_ns = (int64_t)fmin(fmax(period_ms, 1), 10000) * JK_NS_PER_MS;
    bricklet->seed = bricklet->uid;
    suit_period(bricklet);
    add_channels(bricklet, sensors);
    jk_trace_set_metadata(sensors->trace, jk_sensors_text(sensors, "%s/firmware", bricklet->id),
                          jk_sensors_text(sensors, "%d.%d.%d (%s)", bricklet->version[0],
                                          bricklet->version[1], bricklet->version[2],
                                          bricklet->firmware->name));
    jk_trace_set_metadata(
        sensors->trace, jk_sensors_text(sensors, "%s/averaging_s", bricklet->id),
        jk_sensors_text(sensors, "%g", jk_seconds(cycle_ns(bricklet->averaging))));
    return JK_OK;
}

bool jk_bricklet_lose(jk_bricklet *bricklet, const char *cause)
{
    bricklet->sending = false;
    if (bricklet->gap.cause)
        return false;
    bricklet->gap = (jk_gap){bricklet->series, bricklet->sampled_ns, 0, cause};
    return true;
}

static void close_gap(jk_bricklet *bricklet)
{
    bricklet->gap.end_ns = jk_now_ns();
    if (bricklet->gap.cause && bricklet->samples)
        jk_sink_gap(bricklet->sink, bricklet->gap);
    bricklet->gap.cause = NULL;
}

/* Its clock has 32 bits of milliseconds. */
static int64_t unwrap(jk_bricklet *bricklet, uint32_t reading_ms)
{
    return bricklet->clock_ms += (int32_t)(reading_ms - (uint32_t)bricklet->clock_ms);
}

static jk_status synchronise(jk_bricklet *bricklet, jk_error **error)
{
    uint32_t reading_ms = 0;
    int64_t asked_ns = jk_now_ns();
    JK_TRY(call(bricklet, bricklet->firmware->get_clock, NULL, 0, &reading_ms, sizeof reading_ms,
                error));
    int64_t trip_ns = jk_now_ns() - asked_ns;
    if (!bricklet->clock_zero_ns)
        bricklet->clock_ms = reading_ms;
    int64_t zero_ns = asked_ns + trip_ns / 2 - unwrap(bricklet, reading_ms) * JK_NS_PER_MS;
    if (bricklet->clock_zero_ns &&
        llabs(zero_ns - bricklet->clock_zero_ns) > 2 * bricklet->brickd->timeout_ns)
        return jk_fail(error, JK_ERROR_SENSOR, NULL, "%s: its clock jumped", bricklet->id);
    bricklet->clock_zero_ns = zero_ns;
    jk_sink_row(bricklet->sink, bricklet->sync_series, asked_ns + trip_ns / 2,
                (double[]){(double)bricklet->clock_ms / 1000, jk_seconds(trip_ns)}, 2);
    /* At uneven times, so that the errors of its whole milliseconds average out. */
    bricklet->next_sync_ns =
        asked_ns + (int64_t)((0.5 + jk_random(&bricklet->seed)) * SYNC_PERIOD_NS);
    return JK_OK;
}

static jk_status synchronise_well(jk_bricklet *bricklet, jk_error **error)
{
    for (int i = 0; bricklet->firmware->get_clock && i < SYNC_BURST; i++)
        JK_TRY(synchronise(bricklet, error));
    return JK_OK;
}

static jk_status begin_sending(jk_bricklet *bricklet, jk_error **error)
{
    const firmware *kind = bricklet->firmware;
    if (!bricklet->has_found) {
        JK_TRY(call(bricklet, GET_AVERAGING, NULL, 0, bricklet->found_averaging, 3, error));
        JK_TRY(call(bricklet, kind->set_callback + 1, NULL, 0, bricklet->found_callback,
                    kind->setting_size, error));
        bricklet->has_found = true;
    }
    JK_TRY(call(bricklet, SET_AVERAGING, bricklet->averaging, 3, NULL, 0, error));
    /* Stock: a period in milliseconds, and no threshold. Otherwise just "on". */
    uint8_t setting[14] = {1, [5] = 'x'};
    if (kind->get_clock)
        jk_sink_row(bricklet->sink, bricklet->sync_series, jk_now_ns(), (double[]){NAN, NAN}, 2);
    else
        memcpy(setting, &(uint32_t){(uint32_t)(bricklet->period_ns / JK_NS_PER_MS)},
               sizeof(uint32_t));
    bricklet->clock_zero_ns = 0;
    bricklet->stamp_ms = -1;
    bricklet->lateness = (jk_lateness){0};
    JK_TRY(synchronise_well(bricklet, error));
    JK_TRY(call(bricklet, kind->set_callback, setting, kind->setting_size, NULL, 0, error));
    close_gap(bricklet);
    bricklet->sampled_ns = bricklet->checked_ns = jk_now_ns();
    bricklet->sending = true;
    return JK_OK;
}

/* After a fault on its I2C bus the firmware reads zero and falls back to its default, unasked. */
static jk_status check_averaging(jk_bricklet *bricklet, jk_error **error)
{
    uint8_t now[3];
    JK_TRY(call(bricklet, GET_AVERAGING, NULL, 0, now, sizeof now, error));
    if (memcmp(now, bricklet->averaging, sizeof now) != 0) {
        jk_bricklet_lose(bricklet, "the bricklet lost its settings");
        bricklet->gap.start_ns = bricklet->checked_ns;
        jk_sink_warn(bricklet->sink,
                     "%s: its averaging changed during the run, by a fault or another program, so "
                     "its readings since the last check are left out",
                     bricklet->id);
    }
    bricklet->checked_ns = jk_now_ns();
    return JK_OK;
}

jk_status jk_bricklet_tend(jk_bricklet *bricklet, jk_error **error)
{
    if (!bricklet->sending)
        return begin_sending(bricklet, error);
    int64_t now_ns = jk_now_ns();
    if (bricklet->brickd->heard_ns - bricklet->sampled_ns >
        bricklet->brickd->timeout_ns + 2 * bricklet->period_ns)
        return jk_fail(error, JK_ERROR_SENSOR, NULL, "%s: it stopped sending", bricklet->id);
    if (now_ns - bricklet->checked_ns > CHECK_PERIOD_NS)
        return check_averaging(bricklet, error);
    return bricklet->firmware->get_clock && now_ns > bricklet->next_sync_ns
               ? synchronise(bricklet, error)
               : JK_OK;
}

/* A loss makes every later sample a period late, and a mere delay does not: so the earliest of each
 * window is compared. Rounding each time keeps the drift of its clock out of the count. */
static void count_by_lateness(jk_bricklet *bricklet, int64_t arrived_ns)
{
    jk_lateness *late = &bricklet->lateness;
    int64_t late_ns = arrived_ns - late->count * bricklet->period_ns;
    if (late->count && arrived_ns >= late->window_end_ns) {
        if (late->has_before)
            bricklet->lost += llround((double)(late->least_ns - late->least_before_ns) /
                                      (double)bricklet->period_ns);
        late->least_before_ns = late->least_ns;
        late->has_before = true;
    }
    if (!late->count++ || arrived_ns >= late->window_end_ns) {
        late->window_end_ns = arrived_ns + 200 * JK_NS_PER_MS + 4 * bricklet->period_ns;
        late->least_ns = late_ns;
    }
    late->least_ns = late_ns < late->least_ns ? late_ns : late->least_ns;
}

/* Lost samples become failed readings. Two of those are enough for a gap. */
static void count_by_stamp(jk_bricklet *bricklet, int64_t arrived_ns, int64_t stamp_ms)
{
    double period_ms = 1000 * jk_seconds(bricklet->period_ns);
    double step_ms = bricklet->stamp_ms < 0 ? 0 : (double)(stamp_ms - bricklet->stamp_ms);
    int64_t lost = step_ms - 1 > 1.5 * period_ms ? llround(step_ms / period_ms) - 1 : 0;
    for (int i = 1; i <= lost && i <= 2; i++)
        jk_sink_row(bricklet->sink, bricklet->series, arrived_ns,
                    (double[]){NAN, ((double)bricklet->stamp_ms + i * period_ms) / 1000}, 2);
    bricklet->lost += lost;
    bricklet->stamp_ms = stamp_ms;
}

void jk_bricklet_take(jk_bricklet *bricklet, const jk_packet *callback)
{
    struct {
        int32_t power_mw;
        uint32_t stamp_ms;
    } sample = {0};
    size_t columns = bricklet->firmware && bricklet->firmware->get_clock ? 2 : 1;
    if (!bricklet->sending || !bricklet->firmware ||
        callback->function != bricklet->firmware->set_callback + 2 ||
        jk_payload_size(callback) != columns * sizeof(uint32_t))
        return;
    memcpy(&sample, callback->payload, jk_payload_size(callback));
    int64_t arrived_ns = bricklet->brickd->heard_ns;
    if (columns == 2)
        count_by_stamp(bricklet, arrived_ns, unwrap(bricklet, sample.stamp_ms));
    else
        count_by_lateness(bricklet, arrived_ns);
    jk_sink_row(bricklet->sink, bricklet->series, arrived_ns,
                (double[]){sample.power_mw / 1000.0, (double)bricklet->stamp_ms / 1000}, columns);
    bricklet->negative += sample.power_mw < 0;
    bricklet->sampled_ns = arrived_ns;
    bricklet->samples++;
}

static jk_status put_back(jk_bricklet *bricklet, jk_error **error)
{
    if (bricklet->brickd->socket < 0 || !bricklet->present)
        return jk_fail(error, JK_ERROR_SENSOR, NULL, "%s: it cannot be reached", bricklet->id);
    if (bricklet->sending) {
        JK_TRY(synchronise_well(bricklet, error));
        JK_TRY(check_averaging(bricklet, error));
    }
    JK_TRY(call(bricklet, bricklet->firmware->set_callback, bricklet->found_callback,
                bricklet->firmware->setting_size, NULL, 0, error));
    return call(bricklet, SET_AVERAGING, bricklet->found_averaging, 3, NULL, 0, error);
}

void jk_bricklet_finish(jk_bricklet *bricklet)
{
    jk_error *error = NULL;
    if (bricklet->has_found && put_back(bricklet, &error) != JK_OK)
        jk_sink_failure(bricklet->sink, error, "its settings were not put back");
    bricklet->sending = false;
    close_gap(bricklet);
    long long lost = bricklet->lost > 0 ? bricklet->lost : 0;
    jk_sink_fact(bricklet->sink, bricklet->id, "lost_samples", "%lld", lost);
    if (lost)
        jk_sink_warn(bricklet->sink,
                     "%s: %lld of %lld samples were lost; a period longer than %s loses fewer",
                     bricklet->id, lost, lost + (long long)bricklet->samples,
                     jk_show(jk_seconds(bricklet->period_ns), JK_QUANTITY_TIME).text);
    if (bricklet->negative > bricklet->samples / 2)
        jk_sink_warn(bricklet->sink,
                     "%s: its power is negative, so IN and OUT are probably swapped", bricklet->id);
}
