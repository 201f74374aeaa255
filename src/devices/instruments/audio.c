/* A sound card as a trigger. Silence plays all the time, since a card that wakes up clicks, and a
 * pulse takes the place of some of it. */
#include <math.h>

#include "base/bell.h"
#include "base/error.h"
#include "base/plugin.h"
#include "base/thread.h"
#include "devices/instruments/pcm.h"
#include "devices/instruments/trigger.h"

enum {
    CHUNK_FRAMES = JK_PCM_RATE / 500,
    BUFFER_US = 20000
};

typedef struct player {
    const jk_pcm_plugin *plugin;
    void *pcm;
    int16_t level;
    long pulse_frames;
    jk_thread thread;
    _Atomic bool stopping;
    _Atomic uint32_t requests;
    jk_bell answers; /* once a pulse is all in the buffer */
    int64_t played_ns;
    const char *_Atomic failure;
} player;

static int64_t length_ns(long frames)
{
    return frames * JK_NS_PER_S / JK_PCM_RATE;
}

static void *play(void *context)
{
    player *self = context;
    long queued = -1;
    long left = 0; /* of the pulse */
    while (!self->stopping && !self->failure) {
        int16_t samples[JK_PCM_CHANNELS * CHUNK_FRAMES] = {0};
        bool begins = left == 0 && queued >= 0 && self->requests != self->answers;
        bool sounds = begins || left > 0;
        left = begins ? self->pulse_frames : left;
        for (size_t i = 0; i < CHUNK_FRAMES && left > 0; i++, left--)
            samples[2 * i] = samples[2 * i + 1] = self->level;
        int64_t before_ns = jk_now_ns();
        self->failure = self->plugin->write(self->pcm, samples, CHUNK_FRAMES, &queued);
        if (begins && queued < 0 && !self->failure)
            self->failure = "its buffer ran dry, so the pulse's time is not known";
        if (begins)
            self->played_ns =
                jk_now_ns() + length_ns(queued > CHUNK_FRAMES ? queued - CHUNK_FRAMES : 0);
        if ((sounds && left == 0) || self->failure)
            jk_bell_ring(&self->answers);
        /* A device that never blocks must not be flooded. */
        jk_sleep_until(before_ns + length_ns(CHUNK_FRAMES) / 2);
    }
    return NULL;
}

static jk_status fire(const jk_trigger *trigger, jk_firing *firing, jk_error **error)
{
    player *self = trigger->state;
    uint32_t heard = self->requests++;
    int64_t deadline_ns = jk_clock_ns(CLOCK_MONOTONIC) + jk_nanoseconds(5 + trigger->width_s);
    while (self->answers == heard && !self->failure && jk_clock_ns(CLOCK_MONOTONIC) < deadline_ns)
        jk_bell_wait(&self->answers, heard, deadline_ns);
    const char *failure = self->failure;
    if (failure || self->answers != heard + 1) {
        self->stopping = true;
        return jk_fail(error, JK_ERROR_SENSOR, NULL, "%s: %s", trigger->name,
                       failure ? failure : "it does not play");
    }
    firing->sent_ns = self->played_ns;
    return JK_OK;
}

static void close_player(void *state)
{
    player *self = state;
    self->stopping = true;
    jk_thread_join(&self->thread);
    if (self->pcm)
        self->plugin->close(self->pcm);
}

jk_status jk_open_audio(jk_sensors *sensors, const jk_spec *spec, jk_trigger *trigger,
                        jk_error **error)
{
    const void *plugin = NULL;
    unsigned inverted = 0;
    JK_TRY(jk_trigger_polarity(spec, &inverted, error));
    JK_TRY(jk_plugin_load("alsa", "libasound2-dev", &plugin, error));
    player *self = jk_sensors_allocate(sensors, sizeof *self, close_player);
    if (!self)
        return jk_fail_memory(error);
    self->plugin = plugin;
    self->level = inverted ? -INT16_MAX : INT16_MAX;
    self->pulse_frames = lround(fmax(1, trigger->width_s * JK_PCM_RATE));
    const char *cause = self->plugin->open(jk_trigger_device(spec), BUFFER_US, &self->pcm);
    if (cause)
        return jk_fail(error, JK_ERROR_SENSOR, "`aplay -L` lists the devices.",
                       "%s: cannot play on it: %s", spec->whole, cause);
    trigger->state = self;
    trigger->fire = fire;
    return jk_thread_start(&self->thread, "jk-audio", play, self, error);
}
