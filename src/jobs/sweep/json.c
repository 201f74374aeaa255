/* A sweep as JSON. schemas/sweep.json describes it. */
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "jobs/sweep/sweep.h"
#include "report/document.h"
#include "trace/head.h"

/* An argument may hold any bytes. */
static json_t *text_to_json(const char *text)
{
    size_t size = text ? 4 * strlen(text) + 1 : 0;
    char *valid = text ? malloc(size) : NULL;
    json_t *value = valid ? json_string(jk_text_valid(valid, size, text)) : NULL;
    free(valid);
    return value;
}

/* NULL for an empty list, as these all give for what was not asked for. */
static json_t *texts_to_json(const char *const *texts)
{
    json_t *list = texts && *texts ? json_array() : NULL;
    for (; list && *texts; texts++)
        list = jk_json_append(list, text_to_json(*texts));
    return list;
}

static json_t *if_given(double value)
{
    return value != 0 ? jk_json_number(value) : NULL;
}

static json_t *if_set(bool flag)
{
    return flag ? json_true() : NULL;
}

static json_t *dimension_to_json(const jk_dimension *dimension)
{
    const jk_setting_choice *choice = dimension->choice;
    if (!choice)
        return json_pack("{ss so}", "name", dimension->name, "values",
                         texts_to_json((const char *const *)dimension->values.items));
    json_t *values = json_array();
    json_t *devices = json_array();
    for (size_t i = 0; i < choice->value_count; i++)
        values = jk_json_append(values, json_real(choice->values[i]));
    for (size_t i = 0; i < choice->setting_count; i++)
        devices = jk_json_append(devices, text_to_json(choice->settings[i]->device));
    return json_pack("{ss so so}", "name", choice->name, "devices", devices, "values", values);
}

static json_t *dimensions_to_json(const jk_sweep *sweep, size_t first, size_t end)
{
    json_t *list = json_array();
    for (size_t i = first; i < end; i++)
        list = jk_json_append(list, dimension_to_json(&sweep->dimensions.items[i]));
    return list;
}

static json_t *passes_to_json(const jk_sweep *sweep)
{
    json_t *list = sweep->passes.items->count ? json_array() : NULL;
    for (size_t i = 0; list && i < sweep->passes.count; i++)
        list =
            jk_json_append(list, texts_to_json((const char *const *)sweep->passes.items[i].items));
    return list;
}

/* An option that was not given has no key, so a later version's new ones change nothing. */
json_t *jk_sweep_describe(const jk_sweep *sweep)
{
    const jk_run_options *run = &sweep->run;
    const jk_session_options *session = &sweep->session;
    const jk_analysis_options *analysis = &sweep->analysis;
    struct utsname machine = {0};
    uname(&machine);
    const struct {
        const char *key;
        json_t *value;
    } members[] = {
        {"host", text_to_json(machine.nodename)},
        {"command", texts_to_json(run->command)},
        {"parameters", dimensions_to_json(sweep, 0, sweep->parameter_count)},
        {"settings", dimensions_to_json(sweep, sweep->parameter_count, sweep->dimensions.count)},
        {"repeat", json_integer(run->repeats ? run->repeats : 1)},
        {"warmup", if_given(run->warmups)},
        {"baseline_s", if_given(run->baseline_s)},
        {"idle_s", if_given(sweep->options.idle_s)},
        {"prepare", text_to_json(sweep->options.prepare)},
        {"cool", text_to_json(sweep->options.cool)},
        {"work", texts_to_json(run->work)},
        {"work_from", texts_to_json(run->work_from)},
        {"kernels", if_set(run->kernels)},
        {"frames", if_set(run->frames)},
        {"fence", if_set(run->fence)},
        {"sensors", texts_to_json(session->sensors)},
        {"counters", passes_to_json(sweep)},
        {"period_s", session->free_run ? json_real(0) : if_given(session->period_s)},
        {"no_settle", if_set(session->no_settle)},
        {"no_profiles", if_set(session->no_profiles)},
        {"idle_w", if_given(session->idle_w)},
        {"peak_w", if_given(session->peak_w)},
        {"rig", text_to_json(session->rig)},
        {"method", if_given(analysis->method)},
        {"each", if_set(analysis->each)},
        {"responses", texts_to_json(analysis->responses)},
        {"channels", texts_to_json(analysis->channels)},
        {"total", text_to_json(analysis->total)},
        {"profile", text_to_json(analysis->profile)},
        {"price_per_kwh", if_given(analysis->price_per_kwh)},
        {"carbon_g_per_kwh", if_given(analysis->carbon_g_per_kwh)},
        {"pue", if_given(analysis->pue)},
    };
    json_t *object = json_object();
    for (size_t i = 0; i < JK_LENGTH(members); i++)
        if (members[i].value)
            json_object_set_new(object, members[i].key, members[i].value);
    return object;
}

static json_t *parameters_to_json(const jk_sweep *sweep, size_t point)
{
    json_t *object = json_object();
    for (size_t i = 0; !sweep->points[point].shown.idle && i < sweep->parameter_count; i++) {
        const jk_dimension *own = &sweep->dimensions.items[i];
        json_object_set_new(object, own->name,
                            text_to_json(own->values.items[jk_value_index(own, point)]));
    }
    return object;
}

static json_t *settings_to_json(const jk_sweep *sweep, size_t point)
{
    json_t *list = json_array();
    for (size_t i = sweep->parameter_count; i < sweep->dimensions.count; i++) {
        const jk_setting_choice *choice = sweep->dimensions.items[i].choice;
        double value = choice->values[jk_value_index(&sweep->dimensions.items[i], point)];
        for (size_t k = 0; k < choice->setting_count; k++)
            list = jk_json_append(list, json_pack("{so ss sf ss so}", "device",
                                                  text_to_json(choice->settings[k]->device), "name",
                                                  choice->name, "value", value, "unit",
                                                  jk_unit_symbol(choice->quantity), "target",
                                                  text_to_json(choice->target)));
    }
    return list;
}

static json_t *figure_to_json(const jk_figure *figure)
{
    return json_pack("{so so so}", "value", jk_json_number(figure->value), "low",
                     jk_json_number(figure->low), "high", jk_json_number(figure->high));
}

static json_t *point_to_json(const jk_sweep *sweep, size_t index)
{
    const jk_point *point = &sweep->points[index];
    const jk_sweep_point *shown = &point->shown;
    json_t *object = json_pack(
        "{ss so so sb sI ss ss? sb sb so s{so so so so}}", "label", shown->label, "parameters",
        parameters_to_json(sweep, index), "settings", settings_to_json(sweep, index), "idle",
        shown->idle, "turn", (json_int_t)point->turn, "status",
        jk_word(&jk_point_statuses, shown->status), "reason", shown->reason, "pareto",
        shown->pareto, "within_limits", shown->within_limits, "slowdown_pct",
        jk_json_number(100 * point->slowdown), "compared", "time_s", figure_to_json(&shown->time_s),
        "energy_j", figure_to_json(&shown->energy_j), "power_w", figure_to_json(&shown->power_w),
        "edp_js", figure_to_json(&shown->edp_js));
    json_t *rest = point->record ? json_incref(point->record)
                                 : json_pack("{sn sn s[]}", "duration_s", "total", "runs");
    bool allocated = json_object_update_missing(object, rest) == 0;
    json_decref(rest);
    if (!allocated)
        json_decref(object);
    return allocated ? object : NULL;
}

static json_t *index_to_json(size_t index)
{
    return index == JK_NO_INDEX ? json_null() : json_integer((json_int_t)index);
}

static json_t *best_to_json(const jk_sweep *sweep)
{
    const jk_sweep_options *options = &sweep->options;
    json_t *ties = json_array();
    json_t *notes = json_array();
    for (size_t i = 0; i < sweep->point_count; i++)
        if (jk_ties_best(sweep, i))
            ties = jk_json_append(ties, index_to_json(i));
    for (size_t i = 0; i < sweep->cautions.count; i++)
        notes = jk_json_append(notes, json_string(sweep->cautions.items[i]));
    return json_pack(
        "{so ss so? so? so? so? so so s{so so so}}", "point",
        index_to_json(sweep->best[sweep->objective]), "objective",
        jk_word(&jk_objectives, sweep->objective), "per", text_to_json(options->per), "region",
        text_to_json(options->region), "budget_w", if_given(options->budget_w), "max_slowdown_pct",
        options->limit_slowdown ? json_real(options->max_slowdown_pct) : NULL, "overlapping", ties,
        "notes", notes, "by", "energy", index_to_json(sweep->best[JK_OBJECTIVE_ENERGY]), "edp",
        index_to_json(sweep->best[JK_OBJECTIVE_EDP]), "time",
        index_to_json(sweep->best[JK_OBJECTIVE_TIME]));
}

bool jk_sweep_write_json(const jk_sweep *sweep, FILE *stream)
{
    json_t *points = json_array();
    for (size_t i = 0; i < sweep->point_count; i++)
        points = jk_json_append(points, point_to_json(sweep, i));
    json_t *members =
        json_pack("{so so? sb so so}", "sweep", jk_sweep_describe(sweep), "seed",
                  sweep->options.in_order ? NULL : json_integer((json_int_t)sweep->seed),
                  "complete", jk_sweep_count(sweep, JK_POINT_PENDING) == 0, "best",
                  best_to_json(sweep), "points", points);
    return jk_write_document(members, sweep->remarks, stream);
}
