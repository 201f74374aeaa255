#include "jobs/sweep/rows.h"

#include <joulekit/steps.h>
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "export/frame.h"
#include "report/document.h"

typedef struct table {
    json_t *rows;
    size_t next;
    JK_ARRAY(jk_field) fields;
    char (*spelled)[32]; /* for each field: a number in a column of text */
} table;

/* No value gives this type, so it marks a column that has had none yet. */
static const jk_field_type only_nulls = JK_FIELD_SECONDS;

static jk_field *field_named(table *all, const char *name)
{
    for (size_t i = 0; i < all->fields.count; i++)
        if (strcmp(all->fields.items[i].name, name) == 0)
            return &all->fields.items[i];
    return JK_PUSH(all->fields, (jk_field){name, only_nulls})
               ? &all->fields.items[all->fields.count - 1]
               : NULL;
}

/* Each column takes the narrowest type that holds all its values. */
static jk_status find_fields(table *all, jk_error **error)
{
    const char *key = NULL;
    json_t *value = NULL;
    for (size_t i = 0; i < json_array_size(all->rows); i++) {
        json_t *row = json_array_get(all->rows, i);
        if (!json_is_object(row))
            return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "row %zu has no named values", i + 1);
        json_object_foreach(row, key, value)
        {
            jk_field *field = field_named(all, key);
            if (!field)
                return jk_fail_memory(error);
            if (json_is_object(value) || json_is_array(value))
                return jk_fail(error, JK_ERROR_ARGUMENT, NULL,
                               "row %zu: '%s' is neither a number nor text", i + 1, key);
            if (json_is_string(value))
                field->type = JK_FIELD_TEXT;
            else if (json_is_real(value) && field->type != JK_FIELD_TEXT)
                field->type = JK_FIELD_NUMBER;
            else if (!json_is_null(value) && field->type == only_nulls)
                field->type = JK_FIELD_INTEGER;
        }
    }
    for (size_t i = 0; i < all->fields.count; i++)
        if (all->fields.items[i].type == only_nulls)
            all->fields.items[i].type = JK_FIELD_NUMBER;
    return all->fields.count
               ? JK_OK
               : jk_fail(error, JK_ERROR_ARGUMENT, NULL, "the table has no columns to write");
}

static bool next_row(void *context, jk_value *row)
{
    table *all = context;
    json_t *object = json_array_get(all->rows, all->next++);
    for (size_t i = 0; object && i < all->fields.count; i++) {
        json_t *value = json_object_get(object, all->fields.items[i].name);
        bool missing = !value || json_is_null(value);
        double number = json_is_true(value) ? 1 : json_number_value(value);
        if (all->fields.items[i].type == JK_FIELD_NUMBER)
            row[i].number = missing ? NAN : number;
        else if (all->fields.items[i].type == JK_FIELD_INTEGER)
            row[i].integer =
                missing ? JK_NO_INTEGER : json_integer_value(value) + json_is_true(value);
        else if (missing || json_is_string(value))
            row[i].text = json_string_value(value);
        else
            row[i].text = jk_format(all->spelled[i], sizeof all->spelled[i], "%.15g", number);
    }
    return object != NULL;
}

jk_status jk_rows_write(json_t *rows, jk_sweep_format format, const char *const *metadata,
                        FILE *stream, jk_error **error)
{
    table all = {.rows = rows};
    jk_status status = find_fields(&all, error);
    all.spelled = calloc(all.fields.count + 1, sizeof *all.spelled);
    jk_frame frame = {all.fields.items, all.fields.count, next_row, &all};
    if (status == JK_OK && !all.spelled)
        status = jk_fail_memory(error);
    if (status == JK_OK)
        status = format == JK_SWEEP_CSV ? jk_frame_write_csv(&frame, stream, error)
                                        : jk_frame_write_parquet(&frame, metadata, stream, error);
    free(all.spelled);
    free(all.fields.items);
    return status == JK_OK ? jk_finish_report(true, stream, error) : status;
}

jk_status jk_sweep_format_of(const char *path, jk_sweep_format *format, jk_error **error)
{
    static const char *const endings[] = {".txt", "", ".json", ".csv", ".parquet", ".html .htm"};
    if (!path || !format)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "jk_sweep_format_of was given NULL");
    const char *ending = strrchr(path, '.');
    for (size_t i = 0; ending && i < JK_LENGTH(endings); i++) {
        *format = (jk_sweep_format)i;
        if (jk_text_is_one_of(ending, endings[i]))
            return JK_OK;
    }
    return jk_fail(error, JK_ERROR_ARGUMENT, "Recordings go into a folder, with --recordings.",
                   "%s: the name must end in .txt, .json, .csv, .parquet or .html", path);
}

static jk_status write_any(json_t *rows, jk_sweep_format format, FILE *stream, jk_error **error)
{
    if (format != JK_SWEEP_JSON)
        return jk_rows_write(rows, format, (const char *[]){NULL}, stream, error);
    bool written = json_dumpf(rows, stream, JSON_INDENT(1) | JSON_REAL_PRECISION(15)) == 0;
    fputc('\n', stream);
    return jk_finish_report(written, stream, error);
}

jk_status jk_rows_save(const char *rows, const char *path, bool overwrite, bool as_root,
                       jk_error **error)
{
    jk_sweep_format format = JK_SWEEP_TEXT;
    if (!rows || !path)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "jk_rows_save was given NULL");
    if (jk_sweep_format_of(path, &format, NULL) != JK_OK || format == JK_SWEEP_TEXT ||
        format == JK_SWEEP_HTML)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL,
                       "%s: a table's name must end in .csv, .parquet or .json", path);
    json_t *list = json_loads(rows, 0, NULL);
    jk_draft *draft = NULL;
    jk_status status = json_is_array(list)
                           ? jk_draft_open(path, overwrite, as_root, &draft, error)
                           : jk_fail(error, JK_ERROR_ARGUMENT, NULL, "the rows are not a list");
    if (status == JK_OK)
        status = write_any(list, format, jk_draft_stream(draft), error);
    json_decref(list);
    return jk_draft_close(draft, status, error);
}
