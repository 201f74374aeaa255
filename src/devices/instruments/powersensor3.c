/* PowerSensor3: up to four pairs of a current and a voltage sensor, streamed over USB serial. */
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <termios.h>

#include "base/bell.h"
#include "base/error.h"
#include "base/text.h"
#include "base/thread.h"
#include "devices/device.h"
#include "devices/instruments/arrivals.h"
#include "devices/instruments/wire.h"
#include "devices/sysfs.h"

/* These three bytes are all that is ever sent. None writes to flash. */
enum {
    READ_SETTINGS = 'R',
    START = 'S',
    STOP = 'T'
};

enum {
    SENSORS = 8,
    PAIR_COLUMNS = 3,
    TIMESTAMP = 7, /* with the marker bit */
    MARKER = 0x40,
    FIRST_BYTE = 0x80,
    LEVELS = 1024
};

#define QUIET_NS (100 * JK_NS_PER_MS)

typedef struct __attribute__((packed)) sensor {
    char type[16];
    char pair[16];
    float reference_v;
    float sensitivity;
    uint8_t in_use;
} sensor;

typedef struct board {
    const char *path;
    const char *name;
    int descriptor;
    int64_t timeout_ns;
    int64_t period_ns;
    sensor sensors[SENSORS];
    jk_arrivals arrivals;
    jk_thread thread;
    jk_bell started;
    _Atomic bool stopping;
    uint64_t clipped[SENSORS];
    /* The stream. */
    uint8_t first_byte; /* of a word that is half there; or 0 */
    unsigned seen;      /* a bit for each sensor of this frame, and one for its timestamp */
    unsigned levels[SENSORS];
    int stamp_us; /* or -1 */
    jk_arrival row;
    int64_t row_start_ns;
    unsigned row_frames;
} board;

static bool has_pair(const board *self, size_t current)
{
    return self->sensors[current].in_use && self->sensors[current + 1].in_use;
}

/* Power is averaged, and not worked out from averages, so that no energy is lost. */
static void add_frame(board *self)
{
    double *sums = self->row.values;
    for (size_t first = 0; first < SENSORS; first += 2) {
        if (!has_pair(self, first))
            continue;
        double values[2];
        for (size_t i = 0; i < 2; i++) {
            const sensor *one = &self->sensors[first + i];
            unsigned level = self->levels[first + i];
            bool clipped = level == LEVELS - 1 || (level == 0 && i == 0);
            values[i] =
                clipped ? NAN : (3.3 * level / (LEVELS - 1) - one->reference_v) / one->sensitivity;
            self->clipped[first] += clipped;
        }
        *sums++ += values[0] * values[1];
        *sums++ += values[1];
        *sums++ += values[0];
    }
    self->row_frames++;
    if (self->row.device_ns - self->row_start_ns < self->period_ns)
        return;
    for (size_t i = 0; i < self->arrivals.columns; i++)
        self->row.values[i] /= self->row_frames;
    jk_arrivals_add(&self->arrivals, &self->row);
    memset(self->row.values, 0, sizeof self->row.values);
    self->row_start_ns = self->row.device_ns;
    self->row_frames = 0;
}

static void take_word(board *self, uint8_t first, uint8_t second)
{
    unsigned id = first >> 4 & 7U;
    unsigned level = (first & 0xfU) << 6 | (second & 0x3fU);
    if (id == TIMESTAMP && second & MARKER) {
        if (self->stamp_us >= 0)
            self->row.device_ns += INT64_C(1000) * ((level - (unsigned)self->stamp_us) % LEVELS);
        self->stamp_us = (int)level;
        self->seen = 1U << SENSORS;
        return;
    }
    self->levels[id] = level;
    self->seen |= 1U << id;
    if (id == SENSORS - 1 && self->seen == (2U << SENSORS) - 1)
        add_frame(self);
    if (id == SENSORS - 1)
        self->seen = 0;
}

static const char *read_stream(board *self)
{
    uint8_t bytes[4096];
    size_t got = 0;
    const char *cause = jk_wire_receive(self->descriptor, bytes, sizeof bytes, &got,
                                        jk_now_ns() + self->timeout_ns);
    self->row.arrived_ns = jk_now_ns();
    for (size_t i = 0; i < got; i++) {
        if (self->first_byte && !(bytes[i] & FIRST_BYTE))
            take_word(self, self->first_byte, bytes[i]);
        self->first_byte = bytes[i] & FIRST_BYTE ? bytes[i] : 0;
    }
    return cause;
}

static const char *say(const board *self, char command)
{
    return write(self->descriptor, &command, 1) == 1 ? NULL : jk_errno_text(errno);
}

/* It goes on streaming after a program that has died. */
static const char *open_port(board *self)
{
    struct termios mode;
    self->descriptor = open(self->path, O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    if (self->descriptor < 0)
        return jk_errno_text(errno);
    if (tcgetattr(self->descriptor, &mode) != 0)
        return "it is no serial port";
    if (flock(self->descriptor, LOCK_EX | LOCK_NB) != 0)
        return "another program is using it";
    cfmakeraw(&mode);
    mode.c_cflag |= CLOCAL | CREAD;
    const char *cause =
        tcsetattr(self->descriptor, TCSANOW, &mode) == 0 ? say(self, STOP) : jk_errno_text(errno);
    for (int64_t deadline_ns = jk_now_ns() + self->timeout_ns; !cause;) {
        char stale[4096];
        size_t got = 0;
        cause =
            jk_wire_receive(self->descriptor, stale, sizeof stale, &got, jk_now_ns() + QUIET_NS);
        if (!cause && jk_now_ns() > deadline_ns)
            return "it does not stop sending, so it is no PowerSensor3";
    }
    return cause == jk_wire_timed_out ? NULL : cause;
}

static const char *begin_stream(board *self)
{
    const char *cause = self->descriptor < 0 ? open_port(self) : NULL;
    self->first_byte = 0;
    self->seen = self->row_frames = 0;
    self->stamp_us = -1;
    self->row = (jk_arrival){0};
    self->row_start_ns = -self->period_ns; /* so that the first frame marks the start */
    return cause ? cause : say(self, START);
}

/* Until it fails, or has given what was taken up to the request to stop. */
static const char *follow_stream(board *self)
{
    int64_t until_ns = JK_TIME_LIMIT_NS;
    const char *cause = begin_stream(self);
    while (!cause &&
           (self->row.arrived_ns < until_ns || (self->row.arrived_ns < until_ns + JK_NS_PER_S &&
                                                jk_arrivals_behind(&self->arrivals)))) {
        cause = read_stream(self);
        if (!self->started && (self->arrivals.held.count || cause))
            jk_bell_ring(&self->started);
        if (self->stopping && until_ns == JK_TIME_LIMIT_NS)
            until_ns = jk_now_ns() + QUIET_NS + self->period_ns;
    }
    return cause ? cause : say(self, STOP);
}

static void *run(void *context)
{
    board *self = context;
    do {
        const char *cause = follow_stream(self);
        if (cause && (self->arrivals.held.count || !self->arrivals.passed_ns) &&
            self->descriptor >= 0)
            jk_sink_warn(self->arrivals.sink, "%s: %s; there is a gap until it is back", self->name,
                         cause);
        jk_arrivals_flush(&self->arrivals);
        jk_wire_close(&self->descriptor);
        jk_bell_ring(&self->started);
        if (!self->stopping)
            jk_sleep_until(jk_now_ns() + QUIET_NS);
    } while (!self->stopping);
    return NULL;
}

static void start(void *state, const jk_sink *sink)
{
    board *self = state;
    jk_error *error = NULL;
    self->arrivals.sink = sink;
    if (jk_thread_start(&self->thread, "jk-powersensor", run, self, &error) != JK_OK)
        jk_sink_failure(sink, error, "PowerSensor3 is not read");
    int64_t deadline_ns = jk_clock_ns(CLOCK_MONOTONIC) + self->timeout_ns;
    while (self->thread.running && !self->started && jk_clock_ns(CLOCK_MONOTONIC) < deadline_ns)
        jk_bell_wait(&self->started, 0, deadline_ns);
}

static void stop(void *state)
{
    board *self = state;
    self->stopping = true;
    jk_thread_join(&self->thread);
    for (size_t first = 0; first < SENSORS; first += 2)
        if (self->clipped[first])
            jk_sink_warn(self->arrivals.sink, "%s: pair %zu clipped in %llu readings", self->name,
                         first / 2, (unsigned long long)self->clipped[first]);
}

static void close_board(void *state)
{
    board *self = state;
    jk_wire_close(&self->descriptor);
    free(self->arrivals.held.items);
}

/* Each record must be answered, with any byte, or it reboots. */
static const char *read_settings(board *self)
{
    const char *cause = say(self, READ_SETTINGS);
    char done = 0;
    for (size_t i = 0; i < SENSORS && !cause; i++)
        if (!(cause = jk_wire_receive_all(self->descriptor, &self->sensors[i], sizeof(sensor),
                                          jk_now_ns() + self->timeout_ns)))
            cause = say(self, STOP);
    if (!cause)
        cause = jk_wire_receive_all(self->descriptor, &done, 1, jk_now_ns() + self->timeout_ns);
    if (!cause && done != 'D')
        return "it does not answer as a PowerSensor3 does";
    for (size_t i = 0; i < SENSORS && !cause; i++)
        if (has_pair(self, i & ~(size_t)1) &&
            !(isnormal(self->sensors[i].sensitivity) && isfinite(self->sensors[i].reference_v)))
            cause = "a sensor that is in use has no valid calibration";
    return cause;
}

static void add_pair(board *self, jk_sensors *sensors, size_t first)
{
    const sensor *current = &self->sensors[first];
    const char *id =
        jk_sensors_text(sensors, "powersensor3/%s/%zu", jk_path_last(self->path), first / 2);
    const char *label = *current->pair ? jk_sensors_text(sensors, "%.16s", current->pair) : id;
    jk_channel channel = {.id = id, .label = label, .device = id, .response = "none"};
    channel.kind = JK_KIND_MEAN;
    if (jk_text_has(jk_sensors_text(sensors, "%.16s", current->type), "simulat"))
        channel.origin = JK_ORIGIN_SIMULATED;
    jk_sensors_add(sensors, self->arrivals.series, channel);
    for (size_t i = 0; i < 2; i++) {
        const char *word = i ? "current" : "voltage";
        channel.id = jk_sensors_text(sensors, "%s/%s", id, word);
        channel.label = jk_sensors_text(sensors, "%s %s", label, word);
        channel.quantity = i ? JK_QUANTITY_CURRENT : JK_QUANTITY_VOLTAGE;
        channel.response = NULL;
        jk_sensors_add(sensors, self->arrivals.series, channel);
    }
    self->arrivals.columns += PAIR_COLUMNS;
}

static jk_status open_board(jk_sensors *sensors, const char *argument, jk_error **error)
{
    if (!argument || !*argument)
        return jk_fail(error, JK_ERROR_ARGUMENT, "Write powersensor3:/dev/ttyACM0.",
                       "powersensor3 needs its serial port");
    board *self = jk_sensors_allocate(sensors, sizeof *self, close_board);
    if (!self)
        return jk_fail_memory(error);
    self->path = jk_sensors_text(sensors, "%s", argument);
    self->name = jk_sensors_text(sensors, "powersensor3:%s", argument);
    self->timeout_ns = jk_sensors_timeout_ns(sensors, 2.5);
    self->period_ns = jk_nanoseconds(fmin(jk_sensors_period_s(sensors, 1e-3), 0.1));
    const char *cause = open_port(self);
    if (cause || (cause = read_settings(self)))
        return jk_fail(error, JK_ERROR_SENSOR, NULL, "%s: %s", self->name, cause);
    self->arrivals.series = jk_sensors_add_stream(sensors, self->period_ns);
    for (size_t first = 0; first < SENSORS; first += 2)
        if (has_pair(self, first))
            add_pair(self, sensors, first);
    if (self->arrivals.columns == 0)
        return jk_fail(error, JK_ERROR_SENSOR, NULL, "%s: none of its pairs is in use", self->name);
    jk_sensors_add_instrument(sensors, (jk_instrument){self, .start = start, .stop = stop});
    return JK_OK;
}

const jk_device_ops jk_device_powersensor3 = {
    .name = "powersensor3", .takes_argument = true, .open = open_board};
