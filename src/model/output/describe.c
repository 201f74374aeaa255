/* A model, for people. */
#include "base/error.h"
#include "base/text.h"
#include "model/output/parts.h"
#include "report/document.h"

enum {
    TERM_NAME_SIZE = 2 * JK_HEADING_SIZE + 32
};

/* Such as "V^2 f * inst_executed". */
static const char *term_name(const jk_model *model, size_t term, char name[static TERM_NAME_SIZE])
{
    jk_term own = model->terms[term];
    bool bare = own.factor == JK_FACTOR_ONE && own.counters[0] != JK_NO_COUNTER;
    jk_format(name, TERM_NAME_SIZE, "%s", bare ? "" : jk_word(&jk_factors, own.factor));
    for (size_t i = 0; i < 2 && own.counters[i] != JK_NO_COUNTER; i++) {
        const jk_counter *counter = &model->counters[own.counters[i]];
        jk_text_append(name, TERM_NAME_SIZE, " * ", counter->name);
        if (model->kind == JK_MODEL_PHYSICAL && counter->counts != JK_COUNTS_PER_CYCLE &&
            model->columns[JK_USE_FREQUENCY].name)
            jk_text_append(name, TERM_NAME_SIZE, "", " / f");
    }
    return name;
}

void jk_describe_columns(jk_outlet *out, const jk_taken *columns)
{
    for (jk_use use = 0; use < JK_USES; use++) {
        char role[32];
        jk_format(role, sizeof role, "%s column", jk_word(&jk_uses, use));
        *role = (char)(*role - 'a' + 'A');
        if (columns[use].name)
            jk_outlet_fact(out, role, "%s%s%s", columns[use].name,
                           columns[use].unit ? ", taken as " : "",
                           columns[use].unit ? columns[use].unit : "");
    }
}

static void describe_voltage(jk_outlet *out, const jk_model *model)
{
    const jk_voltage_point *points = model->voltage.points;
    size_t last = model->voltage.count - 1;
    if (model->voltage.count == 0)
        return;
    if (model->voltage_source != JK_VOLTAGE_LEARNT)
        jk_outlet_fact(out, "Voltage", "%s: %.3g V at %g MHz to %.3g V at %g MHz",
                       model->voltage_source == JK_VOLTAGE_TABLE ? "from a table" : "measured",
                       points->volts, points->mhz, points[last].volts, points[last].mhz);
    else if (points[last].volts == 1)
        jk_outlet_fact(out, "Voltage", "learnt from power: the same at every frequency");
    else
        jk_outlet_fact(out, "Voltage",
                       "learnt from power: level up to %.4g MHz, and %.3g times that at %g MHz",
                       points->mhz, points[last].volts, points[last].mhz);
}

void jk_describe_model(jk_outlet *out, const jk_model *model)
{
    char list[4000] = "";
    jk_outlet_fact(out, "Model", "%s, %s%s; %zu coefficients",
                   jk_word(&jk_model_kinds, model->kind), jk_word(&jk_model_forms, model->form),
                   model->needs[JK_USE_TEMPERATURE] ? " with temperature" : "",
                   model->fit_count * model->term_count);
    for (jk_counts counts = 0; counts <= JK_COUNTS_PER_ROW; counts++) {
        static const char *const names[] = {"Counters per second", "Counters per cycle",
                                            "Counters per row"};
        *list = '\0';
        for (size_t i = 0; i < model->counter_count; i++)
            if (model->counters[i].counts == counts)
                jk_text_append(list, sizeof list, ", ", model->counters[i].name);
        if (*list)
            jk_outlet_fact(out, names[counts], "%s%s", list,
                           counts != JK_COUNTS_PER_ROW ? ""
                           : model->needs[JK_USE_DURATION]
                               ? "; divided by the duration"
                               : "; the rows are taken as equally long");
    }
    describe_voltage(out, model);
    const jk_anchor *anchor = &model->anchor;
    if (model->kind == JK_MODEL_UNIFIED)
        jk_outlet_fact(out, "Anchor", "%g MHz at %.3g V, with %.4g W of static power", anchor->mhz,
                       anchor->volts, anchor->static_w);
    if (anchor->static_w_per_c != 0)
        jk_outlet_fact(out, "Static power", "%+.3g W for each °C above %.3g °C",
                       anchor->static_w_per_c, model->reference_c);
    else if (!isnan(model->reference_c))
        jk_outlet_fact(out, "dT", "°C above %g °C", model->reference_c);
    if (model->origin != JK_ORIGIN_MEASURED)
        jk_outlet_fact(out, "Trained on", "%s power", jk_word(&jk_origins, model->origin));
}

void jk_describe_coefficients(jk_outlet *out, const jk_model *model, const jk_range *intervals)
{
    char name[TERM_NAME_SIZE];
    if (model->fit_count > 1 && !out->verbose) {
        fprintf(out->stream, "\n--verbose lists the coefficients of all %zu clock settings.\n",
                model->fit_count);
        return;
    }
    jk_outlet_heading(out, model->kind == JK_MODEL_PHYSICAL
                               ? "Coefficients, for watts from V in volts, and f and m in MHz"
                               : "Coefficients, for watts");
    jk_outlet_table(out, ">MHz|>Memory MHz|Term|>Coefficient|>95% from|>95% to");
    for (size_t i = 0; i < model->fit_count * model->term_count; i++) {
        const jk_coefficients *fit = &model->fits[i / model->term_count];
        jk_outlet_number(out, fit->mhz, 7);
        jk_outlet_number(out, fit->memory_mhz, 7);
        jk_outlet_text(out, "%s", term_name(model, i % model->term_count, name));
        jk_outlet_number(out, fit->values[i % model->term_count], 7);
        jk_outlet_number(out, intervals ? intervals[i].low : NAN, 3);
        jk_outlet_number(out, intervals ? intervals[i].high : NAN, 3);
        jk_outlet_end_row(out);
    }
    jk_outlet_flush(out);
}

/* With every digit, so that the file predicts exactly what the fit did. */
static bool write_file(const jk_model *model, FILE *stream)
{
    json_t *file =
        jk_json_merge(json_pack("{si}", "schema", JK_JSON_SCHEMA), jk_model_to_json(model));
    if (file && json_dumpf(file, stream, JSON_INDENT(1)) == 0)
        fputc('\n', stream);
    bool allocated = file != NULL;
    json_decref(file);
    return allocated;
}

jk_status jk_model_write(const jk_model *model, jk_report_format format, FILE *stream,
                         jk_error **error)
{
    JK_TRY(jk_check_report(model, format, stream, error));
    if (format == JK_REPORT_JSON)
        return jk_finish_report(write_file(model, stream), stream, error);
    jk_outlet out = {stream, .verbose = format == JK_REPORT_VERBOSE_TEXT};
    jk_describe_model(&out, model);
    if (!isnan(model->cv_mape))
        jk_outlet_fact(&out, "Cross-validated error", "%.2f%%", model->cv_mape);
    jk_outlet_flush(&out);
    jk_describe_coefficients(&out, model, NULL);
    return jk_finish_report(!out.failed, stream, error);
}
