#include <errno.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

#include "base/text.h"
#include "marks/ring.h"
#include "trace/head.h"
#include "trace/recording.h"
#include "trace/words.h"

/* What is pending is written once it passes this, which bounds the recorder's memory. */
enum {
    FLUSH_SIZE = 256 << 10
};

static void put(jk_recording *recording, const void *bytes, size_t size)
{
    if (!recording->failure && !JK_RESERVE(recording->pending, recording->pending.count + size))
        recording->failure = ENOMEM;
    if (recording->failure)
        return;
    memcpy(recording->pending.items + recording->pending.count, bytes, size);
    recording->pending.count += size;
}

static void seal_block(jk_recording *recording, size_t at)
{
    if (recording->failure)
        return;
    char *block = recording->pending.items + at;
    size_t length = recording->pending.count - at;
    uint32_t size = (uint32_t)(length - sizeof(jk_block_start));
    memcpy(block + offsetof(jk_block_start, size), &size, sizeof size);
    uint32_t checksum = (uint32_t)crc32(0, (const Bytef *)block, (uInt)length);
    put(recording, &checksum, sizeof checksum);
}

static void seal_marks(jk_recording *recording)
{
    if (recording->marks_at)
        seal_block(recording, recording->marks_at - 1);
    recording->marks_at = 0;
}

static size_t open_block(jk_recording *recording, uint32_t kind)
{
    seal_marks(recording);
    if (recording->pending.count >= FLUSH_SIZE)
        jk_recording_flush(recording);
    size_t at = recording->pending.count;
    put(recording, &(jk_block_start){.kind = kind}, sizeof(jk_block_start));
    return at;
}

static void note_failure(jk_recording *recording, int cause)
{
    if (!recording->divert || !recording->divert(recording, cause))
        recording->failure = cause;
}

void jk_recording_flush(jk_recording *recording)
{
    seal_marks(recording);
    for (size_t done = 0; done < recording->pending.count && !recording->failure;) {
        ssize_t written = write(recording->descriptor, recording->pending.items + done,
                                recording->pending.count - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            note_failure(recording, errno);
    }
    recording->pending.count = 0;
}

void jk_recording_add_block(jk_recording *recording, uint32_t kind, const void *content,
                            size_t size)
{
    size_t at = open_block(recording, kind);
    put(recording, content, size);
    seal_block(recording, at);
}

/* Takes the document over. */
static void add_json(jk_recording *recording, uint32_t kind, json_t *document)
{
    char *text = json_dumps(document, JSON_COMPACT);
    if (text)
        jk_recording_add_block(recording, kind, text, strlen(text));
    else if (!recording->failure)
        recording->failure = ENOMEM;
    free(text);
    json_decref(document);
}

void jk_recording_add_head(jk_recording *recording, const jk_trace *trace)
{
    put(recording, JK_RECORDING_SIGNATURE, JK_SIGNATURE_SIZE);
    put(recording, &(uint32_t){JK_RECORDING_VERSION}, sizeof(uint32_t));
    add_json(recording, JK_BLOCK_HEAD, jk_head_to_json(trace));
}

void jk_recording_add_samples(jk_recording *recording, jk_samples_start start, const void *rows,
                              size_t row_count)
{
    size_t at = open_block(recording, JK_BLOCK_SAMPLES);
    put(recording, &start, sizeof start);
    put(recording, rows, row_count * (1 + start.columns) * sizeof(double));
    seal_block(recording, at);
}

void jk_recording_add_mark(jk_recording *recording, const uint64_t *record)
{
    if (!recording->marks_at || recording->pending.count >= FLUSH_SIZE)
        recording->marks_at = open_block(recording, JK_BLOCK_MARKS) + 1;
    size_t words = jk_record_words(record[JK_WORD_HEADING]) - JK_WORD_HEADING;
    put(recording, &record[JK_WORD_HEADING], words * sizeof *record);
}

void jk_recording_add_span(jk_recording *recording, const jk_span *span)
{
    add_json(recording, JK_BLOCK_SPAN,
             json_pack("{ss si sI so so so so}", "kind", jk_word(&jk_span_kinds, span->kind),
                       "command", (int)span->command, "start_ns", (json_int_t)span->start_ns,
                       "end_ns", span->finished ? json_integer(span->end_ns) : json_null(),
                       "exit_status",
                       span->exit_status >= 0 ? json_integer(span->exit_status) : json_null(),
                       "command_cpu_s", jk_json_number(span->command_cpu_s), "machine_cpu_s",
                       jk_json_number(span->machine_cpu_s)));
}

void jk_recording_add_work(jk_recording *recording, const jk_trace_work *work)
{
    char unit[4 * JK_NAME_MAX + 1];
    add_json(recording, JK_BLOCK_WORK,
             json_pack("{ss so sI}", "unit", jk_text_valid(unit, sizeof unit, work->unit), "amount",
                       jk_json_number(work->amount), "time_ns", (json_int_t)work->time_ns));
}

void jk_recording_add_gap(jk_recording *recording, const jk_gap *gap)
{
    add_json(recording, JK_BLOCK_GAP,
             json_pack("{sI sI sI ss}", "series", (json_int_t)gap->series, "start_ns",
                       (json_int_t)gap->start_ns, "end_ns", (json_int_t)gap->end_ns, "cause",
                       gap->cause));
}

void jk_recording_add_note(jk_recording *recording, const char *key, const char *text)
{
    char valid[4096];
    jk_text_valid(valid, sizeof valid, text);
    add_json(recording, JK_BLOCK_NOTE,
             key ? json_pack("{ss ss}", "key", key, "value", valid)
                 : json_pack("{ss}", "warning", valid));
}

void jk_recording_add_late_ticks(jk_recording *recording, size_t series, uint64_t count)
{
    add_json(recording, JK_BLOCK_LOSS,
             json_pack("{sI sI}", "series", (json_int_t)series, "late_ticks", (json_int_t)count));
}

void jk_recording_add_lost_marks(jk_recording *recording, uint64_t count)
{
    add_json(recording, JK_BLOCK_LOSS, json_pack("{sI}", "lost_marks", (json_int_t)count));
}

void jk_recording_add_end(jk_recording *recording)
{
    seal_block(recording, open_block(recording, JK_BLOCK_END));
}
