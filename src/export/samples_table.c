/* The table of samples: the time, the channels' columns, the series, and one more. In Parquet that
 * is the exact time. In CSV it is the description, cut into pieces down the first rows: comment
 * lines would keep the file from opening as an ordinary table. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "export/writers.h"
#include "formats/exported.h"

enum {
    PIECE_LENGTH = 30000 /* a spreadsheet's cell holds 32,767 characters */
};

typedef struct table {
    jk_walk *walk;
    const char *rest; /* of the description; NULL in Parquet */
    char piece[PIECE_LENGTH + 1];
} table;

static const char *next_piece(table *rows)
{
    const char *rest = rows->rest;
    if (!*rest)
        return JK_EXPORT_NO_PIECE;
    size_t length = strnlen(rest, PIECE_LENGTH);
    /* Readers trim cells, and spreadsheets take a cell of digits for a number. */
    size_t cut = length;
    while (rest[cut] && cut > 1 && (rest[cut - 1] == ' ' || rest[cut] != '"'))
        cut--;
    length = cut > PIECE_LENGTH / 2 ? cut : length;
    memcpy(rows->piece, rest, length);
    rows->piece[length] = '\0';
    rows->rest += length;
    return rows->piece;
}

static bool next_row(void *context, jk_value *row)
{
    table *rows = context;
    jk_walk *walk = rows->walk;
    size_t count = walk->selection->columns.count;
    bool sampled = jk_walk_next(walk);
    if (!sampled && !(rows->rest && *rows->rest))
        return false;
    row[0].integer = sampled ? walk->time_ns - walk->selection->trace->zero_ns : JK_NO_INTEGER;
    for (size_t i = 0; i < count; i++)
        row[1 + i].number = sampled ? walk->values[i] : NAN;
    row[1 + count].integer = sampled ? (int64_t)walk->series : JK_NO_INTEGER;
    row[2 + count] = rows->rest ? (jk_value){.text = next_piece(rows)} : row[0];
    return true;
}

static jk_status write_csv(const jk_frame *frame, json_t *description, FILE *stream,
                           jk_error **error)
{
    table *rows = frame->context;
    /* In ASCII, no cut falls within a character. */
    char *text = json_dumps(description, JSON_COMPACT | JSON_ENSURE_ASCII);
    rows->rest = text;
    jk_status status = text ? jk_frame_write_csv(frame, stream, error) : jk_fail_memory(error);
    free(text);
    return status;
}

jk_status jk_export_samples(jk_walk *walk, jk_export_format format, FILE *stream, jk_error **error)
{
    size_t count = walk->selection->columns.count;
    bool csv = format == JK_EXPORT_CSV;
    jk_field *fields = calloc(count + 3, sizeof *fields);
    json_t *description = jk_describe_samples(walk);
    jk_status status = fields && description ? JK_OK : jk_fail_memory(error);
    if (status == JK_OK) {
        fields[0] = (jk_field){"time_s", JK_FIELD_SECONDS};
        for (size_t i = 0; i < count; i++)
            fields[1 + i] = (jk_field){walk->selection->columns.items[i].name, JK_FIELD_NUMBER};
        fields[1 + count] = (jk_field){"series", JK_FIELD_INTEGER};
        fields[2 + count] = csv ? (jk_field){JK_EXPORT_KEY, JK_FIELD_TEXT}
                                : (jk_field){"time_ns", JK_FIELD_INTEGER};
        jk_frame frame = {fields, count + 3, next_row, &(table){.walk = walk}};
        status = csv ? write_csv(&frame, description, stream, error)
                     : jk_export_described_parquet(&frame, description, stream, error);
    }
    json_decref(description);
    free(fields);
    return status;
}
