/* The JSON that goes with an exported table. */
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/units.h"
#include "export/writers.h"
#include "formats/exported.h"
#include "report/document.h"
#include "trace/description.h"
#include "trace/head.h"
#include "trace/words.h"

static json_t *begin(const char *table, const jk_trace *about)
{
    return jk_json_merge(json_pack("{si ss}", "schema", JK_EXPORT_VERSION, "table", table),
                         jk_head_to_json(about));
}

static json_t *column_to_json(const jk_selection *selection, const jk_sample_column *column)
{
    const jk_channel *channel = jk_trace_channel(selection->about, column->channel);
    jk_quantity quantity =
        column->holds == JK_HOLDS_READINGS ? channel->quantity : JK_QUANTITY_POWER;
    return json_pack("{ss ss? ss ss sb}", "name", column->name, "channel",
                     channel ? channel->id : NULL, "unit", jk_unit_symbol(quantity), "kind",
                     jk_word(&jk_kinds, column->kind), "stored", column->stored);
}

json_t *jk_describe_samples(const jk_walk *walk)
{
    const jk_selection *selection = walk->selection;
    json_t *columns = json_array();
    for (size_t i = 0; i < selection->columns.count; i++)
        columns = jk_json_append(columns, column_to_json(selection, &selection->columns.items[i]));
    json_t *table = json_pack("{sI sI so}", "rows", (json_int_t)walk->count, "resampled_ns",
                              (json_int_t)selection->period_ns, "columns", columns);
    return jk_json_merge(
        jk_json_merge(begin("samples", selection->about), table),
        jk_description_to_json(selection->about, &(jk_description_place){0}, SIZE_MAX));
}

json_t *jk_describe_regions(const jk_result *result)
{
    return begin("regions", result->about);
}

/* pandas shows this as DataFrame.attrs, and copies it often, so it leaves the regions out. */
static char *attributes_of(json_t *description)
{
    json_t *attributes =
        json_pack("{sO sO sO}", "metadata", json_object_get(description, "metadata"), "channels",
                  json_object_get(description, "channels"), "warnings",
                  json_object_get(description, "warnings"));
    char *text = json_dumps(attributes, JSON_COMPACT);
    json_decref(attributes);
    return text;
}

jk_status jk_export_described_parquet(const jk_frame *frame, json_t *description, FILE *stream,
                                      jk_error **error)
{
    enum {
        LONGEST_METADATA = 100000000 /* that pyarrow reads by default */
    };
    char *text = json_dumps(description, JSON_COMPACT);
    char *attributes = attributes_of(description);
    jk_status status = text && attributes ? JK_OK : jk_fail_memory(error);
    if (status == JK_OK && strlen(text) >= LONGEST_METADATA)
        status = jk_fail(error, JK_ERROR_INPUT, "Export to .jk or .csv, or give --table regions.",
                         "there are too many regions for Parquet's metadata, which holds 100 MB");
    if (status == JK_OK)
        status = jk_frame_write_parquet(
            frame, (const char *[]){JK_EXPORT_KEY, text, "PANDAS_ATTRS", attributes, NULL}, stream,
            error);
    free(text);
    free(attributes);
    return status;
}
