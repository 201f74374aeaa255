/* The table as CSV, and what it holds. */
#include "base/error.h"
#include "base/number.h"
#include "base/text.h"
#include "export/frame.h"
#include "model/output/outlet.h"
#include "model/training/training.h"
#include "report/document.h"
#include "trace/head.h"

enum {
    WORKLOAD,
    RUN,
    TIME,
    DURATION,
    POWER,
    ORIGIN,
    FIRST_STATE,
    FIRST_COUNTER = FIRST_STATE + JK_STATES
};

static const jk_field fixed[FIRST_COUNTER] = {
    {"workload", JK_FIELD_TEXT},    {"run", JK_FIELD_NUMBER},
    {"time_s", JK_FIELD_NUMBER},    {"duration_s", JK_FIELD_NUMBER},
    {"power_w", JK_FIELD_NUMBER},   {"origin", JK_FIELD_TEXT},
    {"clock_mhz", JK_FIELD_NUMBER}, {"memory_clock_mhz", JK_FIELD_NUMBER},
    {"voltage_v", JK_FIELD_NUMBER}, {"temperature_c", JK_FIELD_NUMBER}};

/* Integrals leave noise in the last digits, which would make one clock look like many. */
static double rounded(double value, int digits)
{
    char text[40];
    return jk_number_parse(jk_format(text, sizeof text, "%.*g", digits, value), &value) ? value
                                                                                        : NAN;
}

static double number_at(const jk_stretch *row, size_t place)
{
    if (place >= FIRST_COUNTER)
        return row->values[place - FIRST_COUNTER];
    if (place >= FIRST_STATE)
        return row->states[place - FIRST_STATE];
    const double numbers[] = {
        0,           row->run ? (double)row->run : NAN, row->time_s, row->duration_s, row->power_w,
        row->power_w};
    return numbers[place];
}

typedef struct writer {
    const jk_training *training;
    JK_ARRAY(jk_field) fields;
    JK_ARRAY(size_t) places; /* of each field */
    size_t row;
} writer;

static bool next_row(void *context, jk_value *values)
{
    writer *out = context;
    if (out->row == out->training->rows.count)
        return false;
    const jk_stretch *row = &out->training->rows.items[out->row++];
    for (size_t i = 0; i < out->places.count; i++) {
        size_t place = out->places.items[i];
        if (place == WORKLOAD || place == ORIGIN)
            values[i].text = place == WORKLOAD ? row->name : jk_word(&jk_origins, row->origin);
        else
            values[i].number = rounded(number_at(row, place), place >= FIRST_COUNTER ? 12 : 7);
    }
    return true;
}

static bool is_filled(const jk_training *training, size_t place)
{
    for (size_t i = 0; i < training->rows.count; i++)
        if (!isnan(number_at(&training->rows.items[i], place)))
            return true;
    return false;
}

jk_status jk_training_write_csv(jk_training *training, FILE *stream, jk_error **error)
{
    JK_TRY(jk_check_report(training, JK_REPORT_TEXT, stream, error));
    JK_TRY(jk_training_join(training, error));
    writer out = {.training = training};
    bool allocated = true;
    for (size_t place = 0; place < FIRST_COUNTER + training->columns.count; place++) {
        jk_field field =
            place < FIRST_COUNTER
                ? fixed[place]
                : (jk_field){training->columns.items[place - FIRST_COUNTER].name, JK_FIELD_NUMBER};
        if (is_filled(training, place))
            allocated &= JK_PUSH(out.fields, field) && JK_PUSH(out.places, place);
    }
    jk_frame frame = {out.fields.items, out.fields.count, next_row, &out};
    jk_status status = allocated ? jk_frame_write_csv(&frame, stream, error) : JK_OK;
    free(out.fields.items);
    free(out.places.items);
    return status == JK_OK ? jk_finish_report(allocated, stream, error) : status;
}

static json_t *describe(const jk_training *training)
{
    static const char *const kinds[] = {"", "windows", "runs", "regions"};
    json_t *counters = json_array(), *workloads = json_object();
    jk_origin origin = JK_ORIGIN_MEASURED;
    bool powered = training->passes.count > 0;
    for (size_t i = 0; i < training->columns.count; i++)
        if (is_filled(training, FIRST_COUNTER + i))
            counters = jk_json_append(counters, json_string(training->columns.items[i].name));
    for (size_t i = 0; i < training->rows.count; i++) {
        const jk_stretch *row = &training->rows.items[i];
        json_int_t rows = json_integer_value(json_object_get(workloads, row->name));
        json_object_set_new(workloads, row->name, json_integer(rows + 1));
        origin = row->origin > origin ? row->origin : origin;
    }
    return json_pack("{sI ss so so ss ss? ss?}", "rows", (json_int_t)training->rows.count,
                     "rows_are", powered ? kinds[training->kind] : "kernels", "workloads",
                     workloads, "counters", counters, "counts", powered ? "per-second" : "per-row",
                     "power", training->rows.items[0].power, "origin",
                     powered ? jk_word(&jk_origins, origin) : NULL);
}

static const char *text_at(const json_t *facts, const char *key)
{
    return json_string_value(json_object_get(facts, key));
}

static bool write_text(const jk_training *training, const json_t *facts, FILE *stream)
{
    jk_outlet out = {.stream = stream};
    const json_t *counters = json_object_get(facts, "counters");
    char list[600] = "";
    for (size_t i = 0; i < json_array_size(counters); i++)
        jk_text_append(list, sizeof list, ", ", json_string_value(json_array_get(counters, i)));
    jk_outlet_fact(&out, "Rows", "%zu %s", training->rows.count, text_at(facts, "rows_are"));
    jk_outlet_fact(&out, "Workloads", "%zu", json_object_size(json_object_get(facts, "workloads")));
    jk_outlet_fact(&out, "Counters", "%zu: %s", json_array_size(counters), list);
    if (training->passes.count)
        jk_outlet_fact(&out, "Power", "%s, %s", training->rows.items[0].power,
                       text_at(facts, "origin"));
    else
        jk_outlet_fact(&out, "Power", "none; counts are per launch, until a recording is added");
    jk_outlet_flush(&out);
    jk_outlet_warnings(&out, training->notes);
    return !out.failed;
}

jk_status jk_training_write(jk_training *training, jk_report_format format, FILE *stream,
                            jk_error **error)
{
    JK_TRY(jk_check_report(training, format, stream, error));
    JK_TRY(jk_training_join(training, error));
    json_t *facts = describe(training);
    if (format == JK_REPORT_JSON)
        return jk_finish_report(jk_write_document(facts, training->notes, stream), stream, error);
    bool allocated = facts && write_text(training, facts, stream);
    json_decref(facts);
    return jk_finish_report(allocated, stream, error);
}
