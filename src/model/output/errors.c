/* Errors as tables, plots and JSON. */
#include "base/text.h"
#include "model/output/parts.h"
#include "report/html/chart.h"
#include "trace/head.h"

static void add_misses(jk_outlet *out, const jk_misses *misses)
{
    jk_outlet_number(out, (double)misses->count, 12);
    jk_outlet_percent(out, jk_misses_mape(misses));
    jk_outlet_percent(out, jk_misses_bias_pct(misses));
    jk_outlet_percent(out, misses->count ? misses->worst_pct : NAN);
}

void jk_describe_errors(jk_outlet *out, const jk_named_scores *all, size_t count)
{
    jk_outlet_heading(out, "Error, as a share of measured power");
    jk_outlet_table(out, "Of|>Rows|>Mean|>Bias|>Worst|>Mean by frequency|>Mean by workload");
    for (const jk_named_scores *named = all; named < all + count; named++) {
        const jk_scores *scores = named->scores;
        jk_outlet_text(out, "%s", named->name);
        add_misses(out, &scores->all);
        jk_outlet_percent(out, scores->by_frequency.count ? scores->errors.mape_by_frequency : NAN);
        jk_outlet_percent(out, scores->by_workload.count ? scores->errors.mape_by_workload : NAN);
        jk_outlet_end_row(out);
    }
    jk_outlet_flush(out);
}

static void describe_breakdown(jk_outlet *out, const jk_named_scores *all, size_t count,
                               bool by_workload)
{
    bool begun = false;
    for (const jk_named_scores *named = all; named < all + count; named++) {
        const jk_breakdown *parts =
            by_workload ? &named->scores->by_workload : &named->scores->by_frequency;
        if (parts->count > 1 && !begun) {
            jk_outlet_heading(out, by_workload ? "Error by workload" : "Error by frequency");
            jk_outlet_table(out, by_workload ? "Of|Workload|>Rows|>Mean|>Bias|>Worst"
                                             : "Of|>MHz|>Rows|>Mean|>Bias|>Worst");
            begun = true;
        }
        for (size_t i = 0; parts->count > 1 && i < parts->count; i++) {
            jk_outlet_text(out, "%s", count > 1 ? named->name : "");
            if (by_workload)
                jk_outlet_text(out, "%s", parts->workloads[i]);
            else
                jk_outlet_number(out, parts->mhz[i], 7);
            add_misses(out, &parts->misses[i]);
            jk_outlet_end_row(out);
        }
    }
    jk_outlet_flush(out);
}

void jk_describe_breakdowns(jk_outlet *out, const jk_named_scores *all, size_t count)
{
    describe_breakdown(out, all, count, true);
    describe_breakdown(out, all, count, false);
}

void jk_page_error_card(jk_page *page, jk_named_scores named)
{
    char figure[32], detail[64];
    const jk_model_errors *errors = &named.scores->errors;
    if (errors->rows)
        jk_page_card(page, named.name, jk_format(figure, sizeof figure, "%.2f%%", errors->mape),
                     jk_format(detail, sizeof detail, "mean error over %zu rows", errors->rows));
}

void jk_page_agreement(jk_page *page, jk_named_scores named)
{
    const jk_scores *scores = named.scores;
    jk_trail trail = {JK_TRAIL_POINTS, .count = scores->errors.rows, .x = scores->measured_w,
                      .y = scores->predicted_w,
                      .labels = scores->by_workload.count ? scores->workloads : NULL};
    if (trail.count)
        jk_page_chart(page, &(jk_chart){named.name, "Measured power (W)", "Predicted power (W)",
                                        &trail, 1, .diagonal = true});
}

json_t *jk_errors_to_json(const jk_model_errors *errors)
{
    return json_pack("{so so so sI}", "mape", jk_json_number(errors->mape), "mape_by_frequency",
                     jk_json_number(errors->mape_by_frequency), "mape_by_workload",
                     jk_json_number(errors->mape_by_workload), "rows", (json_int_t)errors->rows);
}

static json_t *misses_to_json(const jk_misses *misses)
{
    return json_pack("{so sI so so so so}", "mape", jk_json_number(jk_misses_mape(misses)), "rows",
                     (json_int_t)misses->count, "bias_pct",
                     jk_json_number(jk_misses_bias_pct(misses)), "deviation_pct",
                     jk_json_number(jk_misses_stdev_pct(misses)), "worst_pct",
                     jk_json_number(misses->count ? misses->worst_pct : NAN), "rmse_w",
                     jk_json_number(jk_misses_rmse(misses)));
}

json_t *jk_scores_to_json(const jk_scores *scores)
{
    const jk_breakdown *named = &scores->by_workload, *clocked = &scores->by_frequency;
    json_t *workloads = json_array(), *clocks = json_array();
    for (size_t i = 0; i < named->count; i++)
        workloads =
            jk_json_append(workloads, jk_json_merge(json_pack("{ss}", "name", named->workloads[i]),
                                                    misses_to_json(&named->misses[i])));
    for (size_t i = 0; i < clocked->count; i++)
        clocks = jk_json_append(clocks, jk_json_merge(json_pack("{so}", "frequency_mhz",
                                                                jk_json_number(clocked->mhz[i])),
                                                      misses_to_json(&clocked->misses[i])));
    return jk_json_merge(
        jk_json_merge(jk_errors_to_json(&scores->errors), misses_to_json(&scores->all)),
        json_pack("{so so}", "workloads", workloads, "frequencies", clocks));
}

json_t *jk_screening_to_json(const jk_screening *screening)
{
    json_t *faults = json_array();
    for (size_t i = 0; i < screening->faults.count; i++) {
        const jk_faulty_counter *counter = &screening->faults.items[i];
        faults = jk_json_append(faults, json_pack("{ss ss ss? sb}", "name", counter->name, "fault",
                                                  jk_word(&jk_faults, counter->fault),
                                                  "duplicate_of", counter->twin, "left_out",
                                                  counter->fault != JK_FAULT_COLLINEAR));
    }
    return json_pack("{sI so}", "rows_left_out", (json_int_t)screening->rows_left_out,
                     "faulty_counters", faults);
}
