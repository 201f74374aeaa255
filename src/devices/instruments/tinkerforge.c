/* The Voltage/Current Bricklets 2.0 behind one brickd: finding them, and a thread that keeps them
 * sending. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/bell.h"
#include "base/error.h"
#include "base/spec.h"
#include "base/text.h"
#include "base/thread.h"
#include "devices/instruments/bricklet.h"

enum {
    DEFAULT_PORT = 4223,
    MOST_BRICKLETS = 128,
    VOLTAGE_CURRENT_V2 = 2105,
    ANNOUNCEMENT = 253,
    NEWLY_CONNECTED = 1,
    GONE = 2
};

/* Devices announce themselves with no end marker, so this much quiet is taken for it. */
#define QUIET_NS (300 * JK_NS_PER_MS)
#define RETRY_NS (250 * JK_NS_PER_MS)
#define LISTEN_NS (20 * JK_NS_PER_MS)

typedef struct __attribute__((packed)) announcement {
    char uid[8];
    char connected_to[8];
    char position;
    uint8_t hardware[3];
    uint8_t firmware[3];
    uint16_t device;
    uint8_t type;
} announcement;

typedef struct stack {
    jk_brickd brickd;
    jk_bricklet bricklets[MOST_BRICKLETS];
    size_t count;
    bool overflowed;
    bool welcomes_new;
    int64_t announced_ns;
    int64_t asked_ns; /* for announcements, or for a connection */
    const jk_sink *sink;
    jk_thread thread;
    jk_bell started;
    _Atomic bool stopping;
} stack;

static jk_bricklet *find(stack *self, uint32_t uid)
{
    for (size_t i = 0; i < self->count; i++)
        if (self->bricklets[i].uid == uid)
            return &self->bricklets[i];
    return NULL;
}

static jk_bricklet *add(stack *self, const char *uid)
{
    self->overflowed |= self->count == MOST_BRICKLETS;
    if (self->overflowed || !jk_uid_parse(uid))
        return NULL;
    jk_bricklet *added = &self->bricklets[self->count++];
    *added = (jk_bricklet){&self->brickd, .uid = jk_uid_parse(uid)};
    jk_format(added->id, sizeof added->id, "tinkerforge/%s", uid);
    return added;
}

static void take_announcement(stack *self, const jk_packet *packet)
{
    announcement told;
    char uid[sizeof told.uid + 1] = "";
    memcpy(&told, packet->payload, sizeof told);
    memcpy(uid, told.uid, sizeof told.uid);
    self->announced_ns = jk_now_ns();
    jk_bricklet *bricklet = find(self, jk_uid_parse(uid));
    bool suits = told.type != GONE && told.device == VOLTAGE_CURRENT_V2;
    if (!bricklet && suits && self->welcomes_new)
        bricklet = add(self, uid);
    if (!bricklet)
        return;
    bricklet->present = suits;
    memcpy(bricklet->version, told.firmware, sizeof told.firmware);
    /* No hardware has the version 0.0.0, which is how a simulator says what it is. */
    bricklet->simulated = !(told.hardware[0] | told.hardware[1] | told.hardware[2]);
    const char *cause = told.type == GONE ? "it was unplugged" : "it restarted";
    if (bricklet->sending && (told.type == GONE || told.type == NEWLY_CONNECTED) &&
        jk_bricklet_lose(bricklet, cause))
        jk_sink_warn(self->sink, "%s: %s during the run", bricklet->id, cause);
}

static void take_callback(void *context, const jk_packet *packet)
{
    stack *self = context;
    jk_bricklet *bricklet = find(self, packet->uid);
    if (packet->function == ANNOUNCEMENT && jk_payload_size(packet) == sizeof(announcement))
        take_announcement(self, packet);
    else if (bricklet)
        jk_bricklet_take(bricklet, packet);
}

static const jk_bricklet *first_absent(const stack *self)
{
    for (size_t i = 0; i < self->count; i++)
        if (!self->bricklets[i].present)
            return &self->bricklets[i];
    return NULL;
}

/* A cable that is pulled closes nothing: it only goes quiet. */
static jk_status check_alive(stack *self, jk_error **error)
{
    jk_brickd *brickd = &self->brickd;
    if (brickd->socket >= 0 && jk_now_ns() - brickd->heard_ns < brickd->timeout_ns)
        return JK_OK;
    jk_wire_close(&brickd->socket);
    return jk_fail(error, JK_ERROR_SENSOR, NULL, "%s: %s", brickd->name, jk_wire_timed_out);
}

static jk_status tend(stack *self, jk_bricklet *bricklet, jk_error **error)
{
    jk_error *own = NULL;
    if (!bricklet->present || jk_bricklet_tend(bricklet, &own) == JK_OK)
        return JK_OK;
    bricklet->present = false;
    if (self->brickd.socket < 0)
        jk_error_set(error, JK_ERROR_SENSOR, NULL, "%s", jk_error_message(own));
    jk_status status = check_alive(self, error);
    if (status == JK_OK && jk_bricklet_lose(bricklet, "the bricklet failed"))
        jk_sink_warn(self->sink, "%s; there is a gap until it is back", jk_error_message(own));
    jk_error_free(own);
    return status;
}

static jk_status serve(stack *self, jk_error **error)
{
    if (first_absent(self) && jk_now_ns() - self->asked_ns > RETRY_NS) {
        self->asked_ns = jk_now_ns();
        JK_TRY(jk_brickd_enumerate(&self->brickd, error));
    }
    for (size_t i = 0; i < self->count; i++)
        JK_TRY(tend(self, &self->bricklets[i], error));
    JK_TRY(jk_brickd_listen(&self->brickd, jk_now_ns() + LISTEN_NS, error));
    /* Those that send are asked something every second, and their silence shows there. */
    return first_absent(self) ? check_alive(self, error) : JK_OK;
}

static void take_turn(stack *self)
{
    if (self->brickd.socket < 0) {
        jk_sleep_until(self->asked_ns + RETRY_NS);
        self->asked_ns = jk_now_ns();
        if (!self->stopping && jk_brickd_connect(&self->brickd, NULL) == JK_OK)
            self->asked_ns = 0;
        return;
    }
    jk_error *error = NULL;
    if (serve(self, &error) == JK_OK)
        return;
    bool news = false;
    for (size_t i = 0; i < self->count; i++) {
        self->bricklets[i].present = false;
        news |= jk_bricklet_lose(&self->bricklets[i], "the connection was lost");
    }
    if (news)
        jk_sink_warn(self->sink, "%s; its bricklets have a gap until it is back",
                     jk_error_message(error));
    jk_error_free(error);
}

/* Until each has sent two more samples, the second of which was surely taken after this call. */
static void await_samples(stack *self)
{
    uint64_t wanted[MOST_BRICKLETS] = {0};
    for (size_t i = 0; i < self->count; i++)
        wanted[i] = self->bricklets[i].samples + 2;
    int64_t deadline_ns = jk_now_ns() + self->brickd.timeout_ns + 2 * self->bricklets->period_ns;
    for (size_t i = 0; i < self->count && jk_now_ns() < deadline_ns;)
        if (self->bricklets[i].present && self->bricklets[i].samples < wanted[i])
            take_turn(self);
        else
            i++;
}

static void *run(void *context)
{
    stack *self = context;
    await_samples(self);
    jk_bell_ring(&self->started);
    while (!self->stopping)
        take_turn(self);
    await_samples(self);
    for (size_t i = 0; i < self->count; i++) {
        int64_t since_ns = jk_now_ns();
        jk_bricklet_finish(&self->bricklets[i]);
        if (self->brickd.heard_ns < since_ns && jk_now_ns() - since_ns >= self->brickd.timeout_ns)
            jk_wire_close(&self->brickd.socket);
    }
    return NULL;
}

static void start(void *state, const jk_sink *sink)
{
    stack *self = state;
    jk_error *error = NULL;
    self->sink = sink;
    for (size_t i = 0; i < self->count; i++)
        self->bricklets[i].sink = sink;
    if (jk_thread_start(&self->thread, "jk-tinkerforge", run, self, &error) != JK_OK)
        jk_sink_failure(sink, error, "the bricklets are not read");
    while (self->thread.running && !self->started)
        jk_bell_wait(&self->started, 0, jk_clock_ns(CLOCK_MONOTONIC) + JK_NS_PER_S);
}

static void stop(void *state)
{
    stack *self = state;
    self->stopping = true;
    jk_thread_join(&self->thread);
}

static void close_stack(void *state)
{
    stack *self = state;
    jk_wire_close(&self->brickd.socket);
    explicit_bzero(self->brickd.secret, sizeof self->brickd.secret);
}

static jk_status check_count(const stack *self, jk_error **error)
{
    if (!self->overflowed)
        return JK_OK;
    return jk_fail(error, JK_ERROR_ARGUMENT,
                   "Give it twice, each time with some of them as uid=A+B.",
                   "tinkerforge reads %d bricklets at most on one connection", MOST_BRICKLETS);
}

static jk_status read_argument(stack *self, const char *argument, jk_error **error)
{
    static const char remedy[] = "Write tinkerforge:HOST:PORT. A secret goes into the environment, "
                                 "as " JK_BRICKD_SECRET_VARIABLE ".";
    jk_spec spec;
    /* What is wrong with it may be a secret, so it is not repeated. */
    if (!argument || strchr(argument, '@') || jk_spec_parse(&spec, argument, "uid", NULL) != JK_OK)
        return jk_fail(error, JK_ERROR_ARGUMENT, remedy,
                       "tinkerforge takes an address, and no setting but uid=A+B");
    jk_address *address = &self->brickd.address;
    const char *rest = jk_address_scan_host(address, spec.subject, ":,");
    address->port = DEFAULT_PORT;
    if (rest && *rest == ':')
        rest = jk_address_scan_port(address, rest + 1);
    if (!rest || *rest)
        return jk_fail(error, JK_ERROR_ARGUMENT, remedy, "tinkerforge: that is not an address");
    const char *uids = jk_spec_text(&spec, "uid");
    self->welcomes_new = !uids;
    for (size_t length = 0; uids; uids = uids[length] ? uids + length + 1 : NULL) {
        char uid[16];
        length = strcspn(uids, "+");
        jk_format(uid, sizeof uid, "%.*s", (int)length, uids);
        if (!find(self, jk_uid_parse(uid)) && !add(self, uid) && !self->overflowed)
            return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "tinkerforge: '%s' is not a UID", uid);
    }
    const char *secret = secure_getenv(JK_BRICKD_SECRET_VARIABLE);
    if (secret && strlen(secret) >= sizeof self->brickd.secret)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL,
                       JK_BRICKD_SECRET_VARIABLE " is longer than brickd's 64 characters");
    jk_format(self->brickd.secret, sizeof self->brickd.secret, "%s", secret ? secret : "");
    return check_count(self, error);
}

static int by_id(const void *a, const void *b)
{
    return strcmp(((const jk_bricklet *)a)->id, ((const jk_bricklet *)b)->id);
}

static jk_status enumerate(stack *self, jk_error **error)
{
    JK_TRY(jk_brickd_enumerate(&self->brickd, error));
    int64_t deadline_ns = jk_now_ns() + self->brickd.timeout_ns;
    while (jk_now_ns() < deadline_ns &&
           (self->welcomes_new ? !self->count || jk_now_ns() < self->announced_ns + QUIET_NS
                               : first_absent(self) != NULL))
        JK_TRY(jk_brickd_listen(&self->brickd, jk_now_ns() + LISTEN_NS, error));
    self->welcomes_new = false;
    const char *remedy = self->announced_ns || *self->brickd.secret
                             ? "Check its cable, and what Brick Viewer shows."
                             : "If brickd asks for a secret, set " JK_BRICKD_SECRET_VARIABLE ".";
    if (first_absent(self) || !self->count)
        return jk_fail(error, JK_ERROR_SENSOR, remedy,
                       "%s: it timed out, with no answer from a Voltage/Current Bricklet 2.0%s%s",
                       self->brickd.name, self->count ? " called " : "",
                       self->count ? strchr(first_absent(self)->id, '/') + 1 : "");
    jk_sort(self->bricklets, self->count, sizeof *self->bricklets, by_id);
    return check_count(self, error);
}

static jk_status open_stack(jk_sensors *sensors, const char *argument, jk_error **error)
{
    stack *self = jk_sensors_allocate(sensors, sizeof *self, close_stack);
    if (!self)
        return jk_fail_memory(error);
    self->brickd = (jk_brickd){.timeout_ns = jk_sensors_timeout_ns(sensors, 2.5),
                               .on_callback = take_callback,
                               .context = self,
                               .socket = -1};
    JK_TRY(read_argument(self, argument, error));
    self->brickd.name = jk_sensors_text(sensors, "tinkerforge:%s:%u", self->brickd.address.host,
                                        self->brickd.address.port);
    JK_TRY(jk_brickd_connect(&self->brickd, error));
    JK_TRY(enumerate(self, error));
    for (size_t i = 0; i < self->count; i++) {
        if (jk_trace_find(sensors->trace, self->bricklets[i].id))
            return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "%s is named twice",
                           self->bricklets[i].id);
        JK_TRY(jk_bricklet_open(&self->bricklets[i], sensors, error));
    }
    jk_sensors_add_instrument(sensors, (jk_instrument){self, .start = start, .stop = stop});
    return JK_OK;
}

const jk_device_ops jk_device_tinkerforge = {
    .name = "tinkerforge", .takes_argument = true, .open = open_stack};
