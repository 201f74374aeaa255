/* A model and its errors, for people and programs. */
#include <math.h>

#include "base/error.h"
#include "base/text.h"
#include "model/network/model.h"
#include "report/document.h"
#include "report/grid.h"
#include "report/writers.h"

static void add_percentages(jk_grid *grid, const double *values)
{
    for (size_t level = 0; level < JK_NN_LEVELS; level++)
        if (isfinite(values[level]))
            jk_grid_right(grid, "%.2f%%", values[level]);
        else
            jk_grid_right(grid, "-");
}

static void add_result(jk_grid *grid, const char *name, const jk_nn_result *result)
{
    jk_grid_left(grid, "%s", name);
    add_percentages(grid, result->mape);
    jk_grid_right(grid, "%zu", result->rows);
    jk_grid_right(grid, "%zu", result->extrapolated);
    jk_grid_end_row(grid);
}

static bool write_results(const jk_nn_results *results, bool tested, FILE *stream)
{
    if (results->count == 0)
        return true;
    jk_grid grid = {0};
    jk_nn_result all = jk_nn_summarise(results);
    jk_grid_left(&grid, tested ? "Error on the test" : "Error when left out");
    jk_grid_headings(&grid, ">Model|>Module|>Primitive|>Nodes|>Extrapolated");
    jk_grid_end_row(&grid);
    for (size_t i = 0; i < results->count; i++)
        add_result(&grid, results->items[i].network, &results->items[i]);
    add_result(&grid, "(mean)", &all);
    if (tested) {
        jk_grid_left(&grid, "(inside the interval)");
        add_percentages(&grid, all.coverage_pct);
    }
    fputc('\n', stream);
    return jk_grid_write(&grid, true, stream);
}

static bool write_about(const jk_nn_model *model, FILE *stream)
{
    jk_grid grid = {0};
    char factors[128] = "";
    JK_GRID_FACT(&grid, "Method", "%s", model->predictor.method->name);
    JK_GRID_FACT(&grid, "Fitted to", "%zu nodes of %zu network(s)", model->predictor.rows,
                 model->networks.count);
    JK_GRID_FACT(&grid, "Energy", "%s", jk_nn_truth_phrase(model->truth).text);
    for (size_t i = 0; i < model->devices.count; i++)
        JK_GRID_FACT(&grid, "Device", "%s", model->devices.items[i]);
    for (unsigned level = 0; level < JK_NN_LEVELS; level++) {
        char one[40];
        jk_format(one, sizeof one, "%.3g (%s)", model->factor[level],
                  jk_word(&jk_nn_levels, level));
        if (isfinite(model->factor[level]))
            jk_text_append(factors, sizeof factors, ", ", one);
    }
    if (*factors)
        JK_GRID_FACT(&grid, "Interval", "a factor of %s", factors);
    return jk_grid_write(&grid, false, stream);
}

static void add_fit(jk_grid *grid, size_t rows, const double *coefficients, size_t count)
{
    jk_grid_right(grid, "%zu", rows);
    for (size_t i = 0; i < count; i++)
        jk_grid_right(grid, "%.4g", coefficients[i]);
    jk_grid_end_row(grid);
}

static bool write_coefficients(const jk_nn_predictor *predictor, FILE *stream)
{
    const jk_nn_method *method = predictor->method;
    jk_grid grid = {0};
    char name[128];
    jk_grid_headings(&grid, "Fit|>Rows");
    for (size_t i = 0; i < method->term_count; i++)
        jk_grid_right(&grid, "%s", jk_nn_term_name(method->terms[i], name, sizeof name));
    jk_grid_end_row(&grid);
    for (size_t i = 0; i < predictor->groups.count; i++) {
        const jk_nn_group *group = &predictor->groups.items[i];
        if (!group->fitted)
            continue;
        jk_grid_left(&grid, "%s %s", jk_word(&jk_nn_levels, group->level),
                     group->type ? group->type : "");
        add_fit(&grid, group->rows, group->coefficients, method->term_count);
    }
    jk_grid_left(&grid, "all rows");
    add_fit(&grid, predictor->rows, predictor->coefficients, method->term_count);
    fputc('\n', stream);
    return jk_grid_write(&grid, true, stream);
}

static bool write_text(const jk_nn_model *model, bool verbose, FILE *stream)
{
    bool allocated = write_about(model, stream) && write_results(&model->left_out, false, stream) &&
                     write_results(&model->test, true, stream) &&
                     (!verbose || write_coefficients(&model->predictor, stream));
    jk_warnings_text(model->notes, stream);
    return allocated;
}

jk_status jk_nn_model_write(const jk_nn_model *model, jk_report_format format, FILE *stream,
                            jk_error **error)
{
    JK_TRY(jk_check_report(model, format, stream, error));
    return jk_finish_report(
        format == JK_REPORT_JSON
            ? jk_write_document(jk_nn_model_to_json(model), model->notes, stream)
            : write_text(model, format == JK_REPORT_VERBOSE_TEXT, stream),
        stream, error);
}

jk_status jk_nn_model_save(const jk_nn_model *model, const char *path, jk_error **error)
{
    jk_draft *draft = NULL;
    JK_TRY(jk_nn_draft_open(path, &draft, error));
    jk_status status = jk_nn_model_write(model, JK_REPORT_JSON, jk_draft_stream(draft), error);
    return jk_draft_close(draft, status, error);
}

jk_status jk_nn_model_write_errors(const jk_nn_model *model, jk_report_format format, FILE *stream,
                                   jk_error **error)
{
    JK_TRY(jk_check_report(model, format, stream, error));
    if (model->left_out.count + model->test.count == 0)
        return jk_fail(error, JK_ERROR_INPUT, "Collect a second one, or give --test TABLE.",
                       "there is only one network, so none can be left out");
    if (format != JK_REPORT_JSON)
        return jk_nn_model_write(model, format, stream, error);
    return jk_finish_report(jk_write_document(jk_nn_errors_to_json(model), model->notes, stream),
                            stream, error);
}
