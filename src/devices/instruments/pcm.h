/* What plugins/alsa/ exports: playback in stereo, with 16 bits. Each function that returns text
 * gives NULL, or why it failed. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    JK_PCM_RATE = 48000,
    JK_PCM_CHANNELS = 2
};

typedef struct jk_pcm_plugin {
    const char *(*open)(const char *device, unsigned buffer_us, void **pcm);
    /* Waits for room. `*queued` is how many frames will play before the next that is written,
     * or -1 if it is not playing. */
    const char *(*write)(void *pcm, const int16_t *samples, size_t frames, long *queued);
    void (*close)(void *pcm);
} jk_pcm_plugin;
