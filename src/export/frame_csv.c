#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/spreadsheet.h"
#include "export/frame.h"
#include "report/digits.h"

/* A call of stdio for each cell would cost more than its digits. */
typedef struct buffer {
    FILE *stream;
    size_t count;
    char bytes[8192];
} buffer;

static void flush(buffer *out)
{
    fwrite_unlocked(out->bytes, 1, out->count, out->stream);
    out->count = 0;
}

/* It leaves room for a number. */
static void put_byte(buffer *out, char byte)
{
    out->bytes[out->count++] = byte;
    if (out->count + JK_DIGITS_SIZE >= sizeof out->bytes)
        flush(out);
}

static void put_text(buffer *out, const char *text)
{
    bool guarded = jk_needs_apostrophe(text);
    /* A spreadsheet may be set to split at any of these. */
    bool quoted = guarded || text[strcspn(text, "\",;|\t \r\n")];
    if (quoted)
        put_byte(out, '"');
    if (guarded)
        put_byte(out, '\'');
    for (; *text; text++) {
        if (*text == '"')
            put_byte(out, '"');
        put_byte(out, *text);
    }
    if (quoted)
        put_byte(out, '"');
}

static void put_value(buffer *out, jk_field_type type, jk_value value)
{
    char *digits = out->bytes + out->count;
    if (type == JK_FIELD_TEXT)
        put_text(out, value.text ? value.text : "");
    else if (type == JK_FIELD_NUMBER)
        out->count += isfinite(value.number) ? jk_digits_exact(digits, value.number) : 0;
    else if (value.integer != JK_NO_INTEGER)
        out->count += jk_digits_fixed(digits, value.integer, type == JK_FIELD_SECONDS ? 9 : 0);
}

jk_status jk_frame_write_csv(const jk_frame *frame, FILE *stream, jk_error **error)
{
    size_t count = frame->field_count;
    jk_value *row = calloc(count + 1, sizeof *row);
    if (!row)
        return jk_fail_memory(error);
    buffer out = {.stream = stream};
    for (size_t i = 0; i < count; i++) {
        put_text(&out, frame->fields[i].name);
        put_byte(&out, i + 1 < count ? ',' : '\n');
    }
    while (!ferror_unlocked(stream) && frame->next(frame->context, row))
        for (size_t i = 0; i < count; i++) {
            put_value(&out, frame->fields[i].type, row[i]);
            put_byte(&out, i + 1 < count ? ',' : '\n');
        }
    flush(&out);
    free(row);
    return JK_OK;
}
