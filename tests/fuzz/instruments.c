/* Harnesses for what instruments reply. Each takes a driver through a whole run. */
#include <string.h>

#include "base/text.h"
#include "devices/instruments/brickd.h"
#include "devices/instruments/scpi.h"
#include "devices/sensors.h"
#include "peer.h"
#include "recorded.h"

static void begin(jk_sensors *sensors, const fuzz_input *input, const fuzz_peer *peer)
{
    double period_s = fuzz_number(input, "period");
    jk_session_options options = {sizeof options, .instrument_timeout_s = 0.4};
    options.period_s = period_s > 0 && period_s < 1 ? period_s : 0;
    FUZZ_REQUIRE(jk_sensors_begin(sensors, &options, (jk_subject){0}, NULL) == JK_OK);
    fuzz_peer_begin(input, peer);
}

static void stop_once(void *context)
{
    jk_instrument *instrument = context;
    void (*stop)(void *) = instrument->stop;
    instrument->stop = NULL;
    if (stop)
        stop(instrument->state);
}

static void measure(jk_instrument instrument, fuzz_peer *peer, jk_recording *recording)
{
    pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    jk_sink sink = {recording, &lock};
    /* One that needs no preparing streams on a thread, which here runs within `start`. */
    if (!instrument.prepare)
        *peer = (fuzz_peer){peer->match, stop_once, &instrument};
    instrument.start(instrument.state, &sink);
    for (int run = 0; instrument.arm && run < 2; run++) {
        instrument.arm(instrument.state);
        instrument.collect(instrument.state, jk_now_ns());
    }
    stop_once(&instrument);
    *peer = (fuzz_peer){.match = peer->match};
}

/* Takes the sensors over. */
static bool drive(const fuzz_input *input, jk_sensors *sensors, fuzz_peer *peer, jk_status opening)
{
    const jk_instrument *instrument = sensors->instruments.items;
    bool ready = fuzz_ok(opening) && (!instrument->prepare ||
                                      fuzz_ok(instrument->prepare(instrument->state, &fuzz_error)));
    jk_recording recording = {0};
    if (ready) {
        recording = fuzz_recording_begin(sensors->trace);
        measure(*instrument, peer, &recording);
    }
    jk_sensors_close(sensors);
    fuzz_peer_end();
    return ready && fuzz_recording_use(input, &recording);
}

bool fuzz_meter(const fuzz_input *input)
{
    static const char *const logs[] = {"internal", "usb", "none", NULL};
    char spec[128];
    jk_sensors sensors;
    fuzz_peer peer = {0};
    jk_format(spec, sizeof spec, "TCPIP0::peer.invalid::5025::SOCKET,current=5A,log=%s",
              logs[fuzz_choice(input, "log", logs)]);
    begin(&sensors, input, &peer);
    return drive(input, &sensors, &peer, jk_device_hmc8015.open(&sensors, spec, &fuzz_error));
}

bool fuzz_scope(const fuzz_input *input)
{
    fuzz_path setup = fuzz_text_file(
        0, "{\"schema\": 1, \"duration\": \"100ms\", \"rate\": \"1kHz\", \"scopes\": [{"
           "\"resource\": \"TCPIP0::peer.invalid::5025::SOCKET\", \"channels\": ["
           "{\"input\": 1, \"rail\": \"a\", \"range\": \"20V\", \"attenuation\": 1},"
           "{\"input\": 2, \"rail\": \"a\", \"range\": \"20A\", \"attenuation\": 1}]}]}");
    jk_sensors sensors;
    fuzz_peer peer = {0};
    begin(&sensors, input, &peer);
    return drive(input, &sensors, &peer, jk_device_scope.open(&sensors, setup.text, &fuzz_error));
}

/* A reply with a sequence number of 15 answers the latest request. */
static void match_packet(char *reply, size_t size, const char *request, size_t request_size)
{
    const size_t function = offsetof(jk_packet, function);
    if (size < 8 || request_size < 8 || (uint8_t)reply[offsetof(jk_packet, sequence)] >> 4 != 15)
        return;
    memcpy(reply, request, sizeof(uint32_t));
    memcpy(reply + function, request + function, 2);
}

bool fuzz_brickd(const fuzz_input *input)
{
    const char *spec = fuzz_option(input, "uid") ? "peer.invalid,uid=Ab1" : "peer.invalid";
    jk_sensors sensors;
    fuzz_peer peer = {.match = match_packet};
    begin(&sensors, input, &peer);
    return drive(input, &sensors, &peer, jk_device_tinkerforge.open(&sensors, spec, &fuzz_error));
}

bool fuzz_powersensor3(const fuzz_input *input)
{
    jk_sensors sensors;
    fuzz_peer peer = {0};
    begin(&sensors, input, &peer);
    fuzz_path port = fuzz_peer_terminal();
    return drive(input, &sensors, &peer,
                 jk_device_powersensor3.open(&sensors, port.text, &fuzz_error));
}

/* A reply whose call has the number 0 answers the latest call. */
static void match_call(char *reply, size_t size, const char *request, size_t request_size)
{
    if (size >= 8 && request_size >= 8 && memcmp(reply + 4, "\0\0\0\0", 4) == 0)
        memcpy(reply + 4, request + 4, 4);
}

bool fuzz_vxi11(const fuzz_input *input)
{
    enum {
        LIMIT = 8192
    };
    jk_sensors sensors;
    jk_scpi *scpi = NULL;
    begin(&sensors, input, &(fuzz_peer){.match = match_call});
    bool taken =
        fuzz_ok(jk_scpi_open(&sensors, "peer", "TCPIP0::peer.invalid::INSTR", &scpi, &fuzz_error));
    for (int i = 0; taken && i < 2; i++) {
        jk_scpi_block block = jk_scpi_download(scpi, "DATA?", LIMIT);
        FUZZ_REQUIRE(block.size <= LIMIT + 1);
        jk_scpi_block_free(block);
        taken = fuzz_ok(jk_scpi_status(scpi, &fuzz_error)) || i == 0;
    }
    jk_sensors_close(&sensors);
    fuzz_peer_end();
    return taken;
}
