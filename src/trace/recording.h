/* The recording file: a signature, then checksummed blocks that are only ever appended.
 * docs/formats.md describes it. */
#pragma once

#include "table/input.h"
#include "trace/trace.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "numbers are stored as they lie in memory");

#define JK_RECORDING_SIGNATURE "\x89JKR\r\n\x1a\n"

enum {
    JK_SIGNATURE_SIZE = 8,
    JK_RECORDING_VERSION = 1,
    JK_LARGEST_BLOCK = 64 << 20
};

#define JK_BLOCK_KIND(a, b, c, d) ((a) | (b) << 8 | (c) << 16 | (d) << 24)

enum jk_block_kind {
    JK_BLOCK_HEAD = JK_BLOCK_KIND('H', 'E', 'A', 'D'),
    JK_BLOCK_DESCRIPTION = JK_BLOCK_KIND('D', 'E', 'S', 'C'),
    JK_BLOCK_SAMPLES = JK_BLOCK_KIND('S', 'M', 'P', 'L'),
    JK_BLOCK_EVEN = JK_BLOCK_KIND('E', 'V', 'E', 'N'),
    JK_BLOCK_MARKS = JK_BLOCK_KIND('M', 'A', 'R', 'K'),
    JK_BLOCK_SPAN = JK_BLOCK_KIND('S', 'P', 'A', 'N'),
    JK_BLOCK_WORK = JK_BLOCK_KIND('W', 'O', 'R', 'K'),
    JK_BLOCK_GAP = JK_BLOCK_KIND('G', 'A', 'P', ' '),
    JK_BLOCK_LOSS = JK_BLOCK_KIND('L', 'O', 'S', 'S'),
    JK_BLOCK_NOTE = JK_BLOCK_KIND('N', 'O', 'T', 'E'),
    JK_BLOCK_END = JK_BLOCK_KIND('E', 'N', 'D', ' '),
};

/* Before a block's content; a CRC-32 of both follows it. */
typedef struct jk_block_start {
    uint32_t kind;
    uint32_t size;
} jk_block_start;

/* How a block of samples begins. Rows follow: a time, then a double for each column. */
typedef struct jk_samples_start {
    uint32_t series;
    uint32_t columns;
} jk_samples_start;

bool jk_is_recording(const char *head, size_t size);
JK_MUST_CHECK jk_status jk_recording_read(jk_input *input, jk_trace *trace, jk_error **error);
/* Only as far as the start of its first run. */
JK_MUST_CHECK jk_status jk_recording_peek(jk_input *input, jk_trace *trace, jk_error **error);

/* For the reader: false if the content, which is aligned for any number, makes no sense. */
bool jk_take_even_block(jk_trace *trace, const void *content, size_t size);

/* Gathers blocks and writes them out. After the first failure it does nothing more. */
typedef struct jk_recording {
    int descriptor;
    int failure; /* an errno, or 0 */
    JK_ARRAY(char) pending;
    size_t marks_at; /* where the block of marks begins that is being filled, plus 1; or 0 */
    /* Asked when a write fails. True if it has put another descriptor in place to go on with. */
    bool (*divert)(struct jk_recording *recording, int cause);
} jk_recording;

/* The signature, and all that the trace says about its channels and its machine. */
void jk_recording_add_head(jk_recording *recording, const jk_trace *trace);
void jk_recording_add_samples(jk_recording *recording, jk_samples_start start, const void *rows,
                              size_t row_count);
/* As jk_trace_append_even takes them. */
void jk_recording_add_even(jk_recording *recording, size_t series, jk_beat beat, size_t rows,
                           size_t column_count, const float *const *columns);
/* All the rows of an evenly spaced series, with `shift_ns` added to their times. */
void jk_recording_add_even_series(jk_recording *recording, const jk_trace *trace, size_t series,
                                  int64_t shift_ns);
void jk_recording_add_block(jk_recording *recording, uint32_t kind, const void *content,
                            size_t size);
void jk_recording_add_mark(jk_recording *recording, const uint64_t *record);
/* Once when it begins and once when it is finished. */
void jk_recording_add_span(jk_recording *recording, const jk_span *span);
void jk_recording_add_work(jk_recording *recording, const jk_trace_work *work);
void jk_recording_add_gap(jk_recording *recording, const jk_gap *gap);
/* Both counts are since the start. */
void jk_recording_add_late_ticks(jk_recording *recording, size_t series, uint64_t count);
void jk_recording_add_lost_marks(jk_recording *recording, uint64_t count);
/* What is learnt only once it has begun: a fact for the metadata or, with no key, a warning. */
void jk_recording_add_note(jk_recording *recording, const char *key, const char *text);
void jk_recording_add_end(jk_recording *recording);

void jk_recording_flush(jk_recording *recording);
