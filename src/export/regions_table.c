/* The table of regions: a row for each, with the total's figures and then each channel's. */
#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "export/writers.h"
#include "report/digits.h"
#include "report/writers.h"

static const struct {
    const char *name;
    size_t offset;
} figures_shown[] = {
    {"energy_j", offsetof(jk_energy, energy_j)},
    {"low_j", offsetof(jk_energy, low_j)},
    {"high_j", offsetof(jk_energy, high_j)},
    {"raw_energy_j", offsetof(jk_energy, raw_energy_j)},
    {"attributed_j", offsetof(jk_energy, attributed_j)},
    {"mean_w", offsetof(jk_energy, mean_w)},
    {"peak_w", offsetof(jk_energy, peak_w)},
};

/* One pass over a region gives the fields, and every other the values, so the two cannot differ. */
typedef struct table {
    const jk_sheet *sheets;
    size_t sheet_count;
    bool each;
    size_t sheet;
    size_t region;
    jk_names names;
    JK_ARRAY(const char *) units; /* of work */
    JK_ARRAY(jk_field) fields;
    jk_value *cell; /* the next of the row; NULL while the fields are gathered */
    bool failed;
} table;

/* `channel` is NULL for a column of the region or its total. */
static void put(table *rows, const jk_channel *channel, jk_field field, jk_value value)
{
    if (rows->cell) {
        *rows->cell++ = value;
        return;
    }
    field.name = channel ? jk_column_name(&rows->names, channel->id, channel->origin, field.name)
                         : jk_names_keep(&rows->names, field.name);
    rows->failed |= !JK_PUSH(rows->fields, field);
}

static void put_number(table *rows, const jk_channel *channel, const char *name, double value)
{
    put(rows, channel, (jk_field){name, JK_FIELD_NUMBER},
        (jk_value){.number = jk_digits_round(value)});
}

static void put_text(table *rows, const jk_channel *channel, const char *name, const char *text)
{
    put(rows, channel, (jk_field){name, JK_FIELD_TEXT}, (jk_value){.text = text});
}

static void put_seconds(table *rows, const char *name, double seconds)
{
    put(rows, NULL, (jk_field){name, JK_FIELD_SECONDS},
        (jk_value){.integer = isnan(seconds) ? JK_NO_INTEGER : jk_nanoseconds(seconds)});
}

/* `energy` is NULL where there is no total. */
static void put_energy(table *rows, const jk_channel *channel, const jk_energy *energy)
{
    for (size_t i = 0; i < JK_LENGTH(figures_shown); i++)
        put_number(rows, channel, figures_shown[i].name,
                   energy ? *(const double *)((const char *)energy + figures_shown[i].offset)
                          : NAN);
    put_text(rows, channel, "status", energy ? jk_word(&jk_statuses, energy->status) : NULL);
    put_text(rows, channel, "method", energy ? jk_word(&jk_methods, energy->method) : NULL);
    if (!channel)
        put_text(rows, NULL, "origin", energy ? jk_word(&jk_origins, energy->origin) : NULL);
}

static void put_work(table *rows, const jk_figures *figures, const char *unit)
{
    char printable[1024];
    char name[sizeof printable + 16];
    double amount = NAN;
    for (size_t i = 0; i < figures->work_count; i++)
        if (jk_text_equal(figures->work[i].unit, unit))
            amount = figures->work[i].amount;
    jk_text_printable(printable, sizeof printable, unit);
    put_number(rows, NULL, jk_format(name, sizeof name, "work:%s", printable), amount);
    put_number(rows, NULL, jk_format(name, sizeof name, "per_unit_j:%s", printable),
               figures->has_total ? figures->total.energy_j / amount : NAN);
}

static void put_region(table *rows, const jk_figures *figures)
{
    const jk_summary *summary = &figures->summary;
    put_text(rows, NULL, "name", summary->name);
    if (rows->each) {
        put(rows, NULL, (jk_field){"run", JK_FIELD_INTEGER},
            (jk_value){.integer = (int64_t)rows->sheet + 1});
        put_seconds(rows, "start_s", summary->start_s);
        put_seconds(rows, "end_s", summary->start_s + summary->duration_s);
    }
    put_seconds(rows, "duration_s", summary->duration_s);
    put_number(rows, NULL, "count", summary->count);
    put_number(rows, NULL, "unfinished", summary->unfinished);
    put_energy(rows, NULL, figures->has_total ? &figures->total : NULL);
    for (size_t i = 0; i < rows->units.count; i++)
        put_work(rows, figures, rows->units.items[i]);
    for (size_t i = 0; i < figures->channel_count; i++)
        put_energy(rows, figures->channels[i].channel, &figures->channels[i]);
}

static bool next_row(void *context, jk_value *row)
{
    table *rows = context;
    for (; rows->sheet < rows->sheet_count; rows->sheet++) {
        const jk_sheet *sheet = &rows->sheets[rows->sheet];
        if (++rows->region < sheet->count) {
            rows->cell = row;
            put_region(rows, &sheet->figures[rows->region]);
            return true;
        }
        rows->region = 0;
    }
    return false;
}

static void note_units(table *rows, const jk_figures *figures)
{
    for (size_t i = 0; i < figures->work_count; i++) {
        size_t known = 0;
        while (known < rows->units.count &&
               !jk_text_equal(rows->units.items[known], figures->work[i].unit))
            known++;
        rows->failed |= known == rows->units.count && !JK_PUSH(rows->units, figures->work[i].unit);
    }
}

jk_status jk_export_regions(const jk_result *result, bool each, jk_export_format format,
                            FILE *stream, jk_error **error)
{
    /* Only the sheets of single runs list occurrences. */
    bool by_run = each && result->runs.count;
    table rows = {.sheets = by_run ? result->runs.items : &result->sheet,
                  .sheet_count = by_run ? result->runs.count : 1,
                  .each = each};
    for (size_t sheet = 0; sheet < rows.sheet_count; sheet++)
        for (size_t i = 1; i < rows.sheets[sheet].count; i++)
            note_units(&rows, &rows.sheets[sheet].figures[i]);
    put_region(&rows, result->sheet.figures);
    jk_frame frame = {rows.fields.items, rows.fields.count, next_row, &rows};
    json_t *description = jk_describe_regions(result);
    jk_status status = JK_OK;
    if (rows.failed || rows.names.failed || !description)
        status = jk_fail_memory(error);
    else if (format == JK_EXPORT_CSV)
        status = jk_frame_write_csv(&frame, stream, error);
    else
        status = jk_export_described_parquet(&frame, description, stream, error);
    json_decref(description);
    jk_names_free(&rows.names);
    free(rows.units.items);
    free(rows.fields.items);
    return status;
}
