/* A lap is a small recording of its own: the session's first block, its latest ones, and a span. */
#include <joulekit/laps.h>
#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "base/error.h"
#include "base/text.h"
#include "capture/session.h"

/* Whatever happened after that time lies after that offset in the recording. */
typedef struct bookmark {
    int64_t time_ns;
    off_t offset;
} bookmark;

struct jk_laps {
    jk_session *session;
    int64_t start_ns;
    JK_ARRAY(bookmark) bookmarks;
};

jk_laps *jk_laps_new(jk_session *session)
{
    jk_laps *laps = calloc(1, sizeof *laps);
    if (laps && session)
        *laps = (jk_laps){.session = session, .start_ns = session->span.start_ns};
    return laps;
}

void jk_laps_free(jk_laps *laps)
{
    if (laps)
        free(laps->bookmarks.items);
    free(laps);
}

/* Has the recorder write all that it holds. The offset is -1 if the recording has failed. */
static bookmark catch_up(jk_recorder *recorder)
{
    jk_sampler_read_now(recorder->sampler);
    int64_t asked_ns = jk_now_ns();
    jk_bell_ring(&recorder->inbox.ring->bell);
    for (;;) {
        jk_recording *recording = jk_recorder_lock(recorder);
        bool drained = recorder->drained_ns >= asked_ns;
        bookmark end = {jk_now_ns(),
                        recording->failure ? -1 : lseek(recording->descriptor, 0, SEEK_CUR)};
        jk_recorder_unlock(recorder);
        if (drained)
            return end;
        jk_pause(1e-4, NULL, 0);
    }
}

/* The correction needs the readings from a lead-in before the lap. 0 stands for all of them. */
static off_t first_needed(jk_laps *laps)
{
    int64_t needed_ns = laps->start_ns - jk_nanoseconds(1 + laps->session->settling.lead_in_s);
    bookmark *items = laps->bookmarks.items;
    size_t old = 0;
    while (old < laps->bookmarks.count && items[old].time_ns <= needed_ns)
        old++;
    if (old == 0)
        return 0;
    laps->bookmarks.count -= old - 1;
    memmove(items, &items[old - 1], laps->bookmarks.count * sizeof *items);
    return items[0].offset;
}

static bool write_lap(int file, int recording, off_t start, off_t end, const jk_span *span)
{
    const off_t head_at = JK_SIGNATURE_SIZE + sizeof(uint32_t);
    jk_block_start head;
    if (pread(recording, &head, sizeof head, head_at) != sizeof head)
        return false;
    off_t head_end = head_at + (off_t)(sizeof head + head.size + sizeof(uint32_t));
    if (!jk_copy_range(file, recording, 0, head_end) ||
        !jk_copy_range(file, recording, start ? start : head_end, end))
        return false;
    jk_recording ending = {.descriptor = file};
    jk_recording_add_span(&ending, span);
    jk_recording_add_end(&ending);
    jk_recording_flush(&ending);
    free(ending.pending.items);
    errno = ending.failure;
    return !ending.failure;
}

static jk_status read_lap(jk_laps *laps, off_t end, const jk_span *span, jk_trace **trace,
                          jk_error **error)
{
    const jk_recorder *recorder = &laps->session->recorder;
    int file = memfd_create("joulekit-lap", MFD_CLOEXEC);
    bool written = file >= 0 && write_lap(file, recorder->file.recording.descriptor,
                                          first_needed(laps), end, span);
    jk_status status = written
                           ? jk_read_back(file, recorder->file.name, trace, error)
                           : jk_fail(error, JK_ERROR_SYSTEM, NULL, "%s: cannot read it back: %s",
                                     recorder->file.name, jk_errno_text(errno));
    if (file >= 0)
        close(file);
    return status;
}

jk_status jk_laps_take(jk_laps *laps, jk_trace **trace, jk_error **error)
{
    int64_t end_ns = jk_now_ns();
    if (!laps || !trace)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "jk_laps_take was given NULL");
    *trace = NULL;
    jk_session *session = laps->session;
    if (!session || session->stopped || session->owner != getpid())
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL,
                       "the session is not running in this process");
    bookmark end = catch_up(&session->recorder);
    if (end.offset < 0)
        return jk_fail(error, JK_ERROR_SYSTEM, NULL,
                       "%s: the recording has ended early, or is no regular file",
                       session->recorder.file.name);
    jk_span span = {.kind = JK_SPAN_RUN,
                    .start_ns = laps->start_ns,
                    .end_ns = end_ns,
                    .finished = true,
                    .exit_status = -1,
                    .command_cpu_s = NAN,
                    .machine_cpu_s = NAN};
    if (!JK_PUSH(laps->bookmarks, end))
        return jk_fail_memory(error);
    JK_TRY(read_lap(laps, end.offset, &span, trace, error));
    laps->start_ns = end_ns;
    return JK_OK;
}
