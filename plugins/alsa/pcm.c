/* Playback for the audio trigger. */
#include "devices/instruments/pcm.h"

#include <alsa/asoundlib.h>

/* ALSA prints its errors unless it has a handler. This one is set for the calling thread alone. */
static void keep_quiet(const char *file, int line, const char *function, int error,
                       const char *format, va_list arguments)
{
    (void)file, (void)line, (void)function, (void)error, (void)format, (void)arguments;
}

static const char *open_pcm(const char *device, unsigned buffer_us, void **opened)
{
    snd_local_error_handler_t usual = snd_lib_error_set_local(keep_quiet);
    snd_pcm_t *pcm = NULL;
    /* Without blocking, or a card that is busy would be waited for. */
    int status = snd_pcm_open(&pcm, device, SND_PCM_STREAM_PLAYBACK, SND_PCM_NONBLOCK);
    if (status == 0)
        status = snd_pcm_nonblock(pcm, 0);
    if (status == 0)
        status = snd_pcm_set_params(pcm, SND_PCM_FORMAT_S16, SND_PCM_ACCESS_RW_INTERLEAVED,
                                    JK_PCM_CHANNELS, JK_PCM_RATE, 1, buffer_us);
    if (status < 0 && pcm)
        snd_pcm_close(pcm);
    *opened = status < 0 ? NULL : pcm;
    snd_lib_error_set_local(usual);
    return status < 0 ? snd_strerror(status) : NULL;
}

static const char *write_pcm(void *pcm, const int16_t *samples, size_t frames, long *queued)
{
    snd_local_error_handler_t usual = snd_lib_error_set_local(keep_quiet);
    snd_pcm_sframes_t status = snd_pcm_writei(pcm, samples, frames);
    if (status < 0 && (status = snd_pcm_recover(pcm, (int)status, 1)) == 0)
        status = snd_pcm_writei(pcm, samples, frames);
    /* Left to itself it would wait for a full buffer, and nobody would know when that plays. */
    if (status >= 0 && snd_pcm_state(pcm) == SND_PCM_STATE_PREPARED)
        status = snd_pcm_start(pcm);
    if (status >= 0 && snd_pcm_delay(pcm, queued) < 0)
        *queued = -1;
    snd_lib_error_set_local(usual);
    return status < 0 ? snd_strerror((int)status) : NULL;
}

static void close_pcm(void *pcm)
{
    snd_local_error_handler_t usual = snd_lib_error_set_local(keep_quiet);
    snd_pcm_drain(pcm);
    snd_pcm_close(pcm);
    snd_lib_error_set_local(usual);
}

__attribute__((visibility("default")))
const jk_pcm_plugin jk_plugin_alsa = {open_pcm, write_pcm, close_pcm};
