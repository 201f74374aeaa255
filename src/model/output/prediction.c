/* A prediction as text, JSON, a page and CSV. */
#include "model/power/prediction.h"

#include "base/error.h"
#include "base/statistics.h"
#include "base/text.h"
#include "export/frame.h"
#include "model/output/parts.h"
#include "report/document.h"
#include "report/html/chart.h"
#include "trace/head.h"

enum {
    LIST_SIZE = 2048
};

static size_t list_scores(const jk_model_prediction *prediction, jk_named_scores all[static 3])
{
    all[0] = (jk_named_scores){prediction->adapted ? "Adapting" : "The model", &prediction->scores};
    all[1] = (jk_named_scores){"Same as the last sample", &prediction->last_sample};
    all[2] = (jk_named_scores){"Without adapting", &prediction->unadapted};
    return !prediction->measured ? 0 : prediction->adapted ? 3 : 1;
}

static const char *list_outside(const struct jk_predicted_row *row, char list[static LIST_SIZE])
{
    *list = '\0';
    for (size_t i = 0; i < row->outside_count; i++)
        jk_text_append(list, LIST_SIZE, "; ", row->outside[i]);
    return list;
}

static void describe_rows(jk_outlet *out, const jk_model_prediction *prediction)
{
    char list[LIST_SIZE];
    jk_outlet_heading(out, "Rows");
    jk_outlet_table(out, ">Line|Workload|>Predicted W|>Measured W|Outside training");
    for (size_t i = 0; i < prediction->rows; i++) {
        const struct jk_predicted_row *row = &prediction->about[i];
        jk_outlet_number(out, (double)row->line, 12);
        jk_outlet_text(out, "%s", row->workload);
        jk_outlet_number(out, prediction->power_w[i], 5);
        jk_outlet_number(out, row->measured_w, 5);
        jk_outlet_text(out, "%s", list_outside(row, list));
        jk_outlet_end_row(out);
    }
    jk_outlet_flush(out);
}

static void describe(jk_outlet *out, const jk_model_prediction *prediction)
{
    jk_named_scores all[3];
    size_t count = list_scores(prediction, all);
    jk_moments power = {0};
    for (size_t i = 0; i < prediction->rows; i++)
        jk_moments_add(&power, prediction->power_w[i]);
    jk_outlet_fact(out, "Table", "%zu rows in %s", prediction->rows, prediction->table);
    jk_describe_columns(out, prediction->columns);
    if (power.count)
        jk_outlet_fact(out, "Estimated power", "%s a row on average, from %s to %s",
                       jk_show(power.mean, JK_QUANTITY_POWER).text,
                       jk_show(power.min, JK_QUANTITY_POWER).text,
                       jk_show(power.max, JK_QUANTITY_POWER).text);
    jk_outlet_fact(out, "Outside training", "%zu rows", prediction->outside_rows);
    jk_outlet_flush(out);
    if (count) {
        jk_describe_errors(out, all, count);
        jk_describe_breakdowns(out, all, out->verbose ? count : 1);
    }
}

static json_t *to_json(const jk_model_prediction *prediction)
{
    json_t *outside = json_array();
    for (size_t i = 0; i < prediction->rows; i++) {
        const struct jk_predicted_row *row = &prediction->about[i];
        json_t *names = json_array();
        for (size_t j = 0; j < row->outside_count; j++)
            names = jk_json_append(names, json_string(row->outside[j]));
        outside = jk_json_append(outside, names);
    }
    bool beside = prediction->adapted && prediction->measured;
    return json_pack("{ss ss sb so so so so sI so so}", "origin", "estimated", "trained_on",
                     jk_word(&jk_origins, prediction->origin), "adapted", prediction->adapted,
                     "columns", jk_columns_to_json(prediction->columns), "errors",
                     prediction->measured ? jk_scores_to_json(&prediction->scores) : json_null(),
                     "last_sample",
                     beside ? jk_scores_to_json(&prediction->last_sample) : json_null(),
                     "unadapted", beside ? jk_scores_to_json(&prediction->unadapted) : json_null(),
                     "rows_outside", (json_int_t)prediction->outside_rows, "power_w",
                     jk_numbers_to_json(prediction->power_w, prediction->rows), "outside", outside);
}

jk_status jk_model_prediction_write(const jk_model_prediction *prediction, jk_report_format format,
                                    FILE *stream, jk_error **error)
{
    JK_TRY(jk_check_report(prediction, format, stream, error));
    if (format == JK_REPORT_JSON)
        return jk_finish_report(jk_write_document(to_json(prediction), prediction->notes, stream),
                                stream, error);
    jk_outlet out = {stream, .verbose = format == JK_REPORT_VERBOSE_TEXT};
    describe(&out, prediction);
    if (out.verbose || !prediction->measured)
        describe_rows(&out, prediction);
    jk_outlet_warnings(&out, prediction->notes);
    return jk_finish_report(!out.failed, stream, error);
}

static void plot_rows(jk_page *page, const jk_model_prediction *prediction)
{
    size_t rows = prediction->rows;
    double *lines = malloc(2 * rows * sizeof *lines);
    page->failed |= !lines;
    for (size_t i = 0; lines && i < rows; i++) {
        lines[i] = (double)prediction->about[i].line;
        lines[rows + i] = prediction->about[i].measured_w;
    }
    if (!lines)
        return;
    jk_trail trails[] = {{JK_TRAIL_LINE, "Predicted", rows, lines, .y = prediction->power_w},
                         {JK_TRAIL_LINE, "Measured", rows, lines, .y = lines + rows}};
    jk_page_chart(page, &(jk_chart){"Row by row", "Line of the table", "Power (W)", trails,
                                    prediction->measured ? 2 : 1, .from_zero = true, .wide = true});
    free(lines);
}

jk_status jk_model_prediction_write_html(const jk_model_prediction *prediction, FILE *stream,
                                         jk_error **error)
{
    JK_TRY(jk_check_report(prediction, JK_REPORT_TEXT, stream, error));
    jk_page page;
    jk_outlet out = {.page = &page, .verbose = true};
    jk_named_scores all[3];
    size_t count = list_scores(prediction, all);
    jk_page_begin(&page, stream, "Predicted power", prediction->table);
    for (size_t i = 0; i < count; i++)
        jk_page_error_card(&page, all[i]);
    jk_outlet_warnings(&out, prediction->notes);
    plot_rows(&page, prediction);
    for (size_t i = 0; i < count && i < 2; i++)
        jk_page_agreement(&page, all[i]);
    jk_page_heading(&page, "Data");
    describe(&out, prediction);
    return jk_page_end(&page, error);
}

typedef struct cursor {
    const jk_model_prediction *prediction;
    size_t row;
    char outside[LIST_SIZE];
} cursor;

static bool next_row(void *context, jk_value *values)
{
    cursor *at = context;
    if (at->row == at->prediction->rows)
        return false;
    const struct jk_predicted_row *row = &at->prediction->about[at->row];
    values[0].integer = (int64_t)row->line;
    values[1].text = row->workload;
    values[2].number = at->prediction->power_w[at->row++];
    values[3].number = row->measured_w;
    values[4].text = list_outside(row, at->outside);
    return true;
}

jk_status jk_model_prediction_write_csv(const jk_model_prediction *prediction, FILE *stream,
                                        jk_error **error)
{
    static const jk_field fields[] = {{"line", JK_FIELD_INTEGER},
                                      {"workload", JK_FIELD_TEXT},
                                      {"predicted_w", JK_FIELD_NUMBER},
                                      {"measured_w", JK_FIELD_NUMBER},
                                      {"outside", JK_FIELD_TEXT}};
    JK_TRY(jk_check_report(prediction, JK_REPORT_TEXT, stream, error));
    cursor at = {.prediction = prediction};
    JK_TRY(
        jk_frame_write_csv(&(jk_frame){fields, JK_LENGTH(fields), next_row, &at}, stream, error));
    return jk_finish_report(true, stream, error);
}
