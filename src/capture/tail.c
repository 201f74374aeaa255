#include "capture/tail.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/error.h"
#include "base/text.h"

/* Whole blocks, none of them from later than `taken_ns`. */
typedef struct jk_tail_piece {
    int64_t taken_ns;
    size_t size;
} piece;

static jk_status cannot_keep(int cause, jk_error **error)
{
    return jk_fail(error, JK_ERROR_SYSTEM, NULL, "cannot keep the readings in memory: %s",
                   jk_errno_text(cause));
}

jk_status jk_tail_open(jk_tail *tail, const jk_session_options *options, jk_error **error)
{
    *tail = (jk_tail){.opened = true,
                      .incoming = memfd_create("jk-incoming", MFD_CLOEXEC),
                      .assembled = memfd_create("jk-assembled", MFD_CLOEXEC)};
    if (tail->incoming < 0 || tail->assembled < 0)
        return cannot_keep(errno, error);
    char path[64];
    jk_session_options own = *options;
    own.output = jk_format(path, sizeof path, "/proc/self/fd/%d", tail->incoming);
    own.overwrite = true;
    own.no_settle = false;
    jk_session_purpose whole_machine = {.subject = {0, true, .watched = true}};
    JK_TRY(jk_session_start(&own, &whole_machine, &tail->session, error));
    for (size_t i = 0; i < tail->session->sensors.instruments.count; i++)
        if (tail->session->sensors.instruments.items[i].collect)
            return jk_fail(
                error, JK_ERROR_ARGUMENT, "Use `joulekit run` with it.",
                "an oscilloscope gives its record only afterwards, so it cannot be watched live");
    jk_session_begin_span(tail->session, JK_SPAN_RUN, 0);
    return JK_OK;
}

/* Returns an errno, or 0. */
static int empty_recording(jk_tail *tail, const jk_recording *recording)
{
    off_t size = lseek(recording->descriptor, 0, SEEK_CUR);
    if (recording->failure || size < 0)
        return recording->failure ? recording->failure : errno;
    if (size == 0)
        return 0;
    if (!JK_RESERVE(tail->bytes, tail->bytes.count + (size_t)size) ||
        !JK_PUSH(tail->pieces, (piece){jk_now_ns(), (size_t)size}))
        return ENOMEM;
    if (pread(tail->incoming, tail->bytes.items + tail->bytes.count, (size_t)size, 0) != size ||
        ftruncate(tail->incoming, 0) != 0 || lseek(recording->descriptor, 0, SEEK_SET) != 0)
        return errno;
    tail->bytes.count += (size_t)size;
    return 0;
}

/* The first piece begins with the signature, the version and the block that names the channels. */
static void set_head_aside(jk_tail *tail)
{
    const size_t start_at = JK_SIGNATURE_SIZE + sizeof(uint32_t);
    jk_block_start start;
    memcpy(&start, tail->bytes.items + start_at, sizeof start);
    tail->head_size = start_at + sizeof start + start.size + sizeof(uint32_t);
    tail->pieces.items[0].size -= tail->head_size;
}

static void forget_before(jk_tail *tail, int64_t since_ns)
{
    size_t count = 0;
    size_t size = 0;
    while (count < tail->pieces.count && tail->pieces.items[count].taken_ns < since_ns)
        size += tail->pieces.items[count++].size;
    tail->pieces.count -= count;
    tail->bytes.count -= size;
    memmove(tail->pieces.items, tail->pieces.items + count, tail->pieces.count * sizeof(piece));
    char *first = tail->bytes.items + tail->head_size;
    memmove(first, first + size, tail->bytes.count - tail->head_size);
}

/* Returns an errno, or 0. */
static int assemble(const jk_tail *tail)
{
    jk_recording whole = {.descriptor = tail->assembled};
    if (ftruncate(whole.descriptor, 0) != 0 || lseek(whole.descriptor, 0, SEEK_SET) != 0 ||
        write(whole.descriptor, tail->bytes.items, tail->bytes.count) != (ssize_t)tail->bytes.count)
        return errno ? errno : ENOSPC;
    jk_recording_add_end(&whole);
    jk_recording_flush(&whole);
    free(whole.pending.items);
    return whole.failure;
}

jk_status jk_tail_read(jk_tail *tail, int64_t since_ns, jk_trace **trace, jk_error **error)
{
    *trace = NULL;
    int failure = empty_recording(tail, jk_recorder_lock(&tail->session->recorder));
    jk_recorder_unlock(&tail->session->recorder);
    if (failure || tail->bytes.count == 0)
        return failure ? cannot_keep(failure, error) : JK_OK;
    if (!tail->head_size)
        set_head_aside(tail);
    forget_before(tail, since_ns);
    failure = assemble(tail);
    return failure ? cannot_keep(failure, error)
                   : jk_read_back(tail->assembled, "the latest readings", trace, error);
}

void jk_tail_close(jk_tail *tail)
{
    jk_session_close(tail->session);
    if (tail->opened && tail->incoming >= 0)
        close(tail->incoming);
    if (tail->opened && tail->assembled >= 0)
        close(tail->assembled);
    free(tail->bytes.items);
    free(tail->pieces.items);
    *tail = (jk_tail){0};
}
