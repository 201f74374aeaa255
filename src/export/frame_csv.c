#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/spreadsheet.h"
#include "export/digits.h"
#include "export/frame.h"

static void put_text(const char *text, FILE *stream)
{
    bool guarded = jk_needs_apostrophe(text);
    /* A spreadsheet may be set to split at any of these. */
    bool quoted = guarded || text[strcspn(text, "\",;\t \r\n")];
    if (quoted)
        fputs(guarded ? "\"'" : "\"", stream);
    for (; *text; text++) {
        if (*text == '"')
            putc_unlocked('"', stream);
        putc_unlocked(*text, stream);
    }
    if (quoted)
        putc_unlocked('"', stream);
}

static void put_value(jk_field_type type, jk_value value, FILE *stream)
{
    char digits[JK_DIGITS_SIZE];
    size_t length = 0;
    if (type == JK_FIELD_TEXT)
        put_text(value.text ? value.text : "", stream);
    else if (type == JK_FIELD_NUMBER)
        length = isfinite(value.number) ? jk_digits_exact(digits, value.number) : 0;
    else if (value.integer != JK_NO_INTEGER)
        length = jk_digits_fixed(digits, value.integer, type == JK_FIELD_SECONDS ? 9 : 0);
    fwrite_unlocked(digits, 1, length, stream);
}

jk_status jk_frame_write_csv(const jk_frame *frame, FILE *stream, jk_error **error)
{
    size_t count = frame->field_count;
    jk_value *row = calloc(count + 1, sizeof *row);
    if (!row)
        return jk_fail_memory(error);
    for (size_t i = 0; i < count; i++) {
        put_text(frame->fields[i].name, stream);
        putc_unlocked(i + 1 < count ? ',' : '\n', stream);
    }
    while (!ferror_unlocked(stream) && frame->next(frame->context, row))
        for (size_t i = 0; i < count; i++) {
            put_value(frame->fields[i].type, row[i], stream);
            putc_unlocked(i + 1 < count ? ',' : '\n', stream);
        }
    free(row);
    return JK_OK;
}
