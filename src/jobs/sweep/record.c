/* A point's record, and the figures by which it is compared. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/statistics.h"
#include "jobs/sweep/sweep.h"
#include "report/writers.h"

static json_t *result_to_json(const jk_result *result)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return NULL;
    bool written = jk_result_json(result, out);
    json_t *document = fclose(out) == 0 && written ? json_loadb(text, size, 0, NULL) : NULL;
    free(text);
    return document;
}

/* A result lists its runs only if there are several. A point always does. */
static bool list_only_run(json_t *record)
{
    static const char *const keys[] = {
        "exit_status", "command_cpu_s", "machine_cpu_s", "cpu_share_pct", "start_s", "duration_s",
        "work",        "channels",      "total",         "footprint",     "regions"};
    json_t *run = json_object();
    bool allocated = true;
    for (size_t i = 0; i < JK_LENGTH(keys); i++) {
        json_t *value = json_object_get(record, keys[i]);
        allocated &= !value || json_object_set(run, keys[i], value) == 0;
    }
    return json_object_set_new(record, "runs", json_pack("[o]", run)) == 0 && allocated;
}

/* Only its runs keep their figures, so that no script takes a crash for a cheap point. */
static json_t *failed_record(json_t *result, const char *failure)
{
    char reason[2048];
    json_t *runs = json_object_get(result, "runs");
    return json_pack(
        "{ss ss sO? sn sn so sO*}", "status", "failed", "reason",
        jk_text_valid(reason, sizeof reason, failure), "exit_status",
        json_object_get(json_array_get(runs, json_array_size(runs) - 1), "exit_status"),
        "duration_s", "total", "runs", runs ? json_incref(runs) : json_array(), "warnings",
        json_object_get(result, "warnings"));
}

bool jk_point_record(jk_point *point, const jk_result *result, const char *failure)
{
    json_t *record = result ? result_to_json(result) : json_object();
    bool allocated =
        record && (!result || json_object_get(record, "runs") || list_only_run(record));
    json_object_del(record, "schema");
    allocated &= json_object_set_new(record, "status", json_string("measured")) == 0;
    json_t *kept = failure ? failed_record(record, failure) : json_incref(record);
    json_decref(record);
    return kept && jk_point_adopt(point, kept) && allocated;
}

static const char *text_in(json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static bool has_item(json_t *list, json_t *item)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        if (json_equal(json_array_get(list, i), item))
            return true;
    return false;
}

bool jk_point_add_pass(jk_point *point, const jk_result *result)
{
    json_t *pass = result_to_json(result);
    json_t *conditions = json_object_get(pass, "conditions");
    json_t *warnings = json_object_get(pass, "warnings");
    json_t *known = json_object_get(point->record, "warnings");
    bool allocated = pass != NULL;
    for (size_t i = 0; i < json_array_size(conditions); i++) {
        json_t *condition = json_array_get(conditions, i);
        if (jk_text_starts(text_in(condition, "id"), "counter/"))
            allocated &=
                json_array_append(json_object_get(point->record, "conditions"), condition) == 0;
    }
    for (size_t i = 0; i < json_array_size(warnings); i++)
        if (!has_item(known, json_array_get(warnings, i)))
            allocated &= json_array_append(known, json_array_get(warnings, i)) == 0;
    json_decref(pass);
    return allocated;
}

bool jk_point_adopt(jk_point *point, json_t *record)
{
    const char *status = text_in(record, "status");
    json_decref(point->record);
    point->record = record;
    point->shown.status = !record                             ? JK_POINT_PENDING
                          : jk_text_equal(status, "measured") ? JK_POINT_MEASURED
                                                              : JK_POINT_FAILED;
    return !record || point->shown.status == JK_POINT_MEASURED || text_in(record, "reason");
}

static double number_of(json_t *value, double otherwise)
{
    return json_is_number(value) ? json_number_value(value) : otherwise;
}

static double number_in(json_t *object, const char *key)
{
    return number_of(json_object_get(object, key), NAN);
}

/* The run or the region that is compared, in a record or one of its runs; NULL if absent. */
static json_t *subject_of(const jk_sweep *sweep, json_t *run)
{
    json_t *regions = json_object_get(run, "regions");
    for (size_t i = 0; sweep->options.region && i < json_array_size(regions); i++)
        if (jk_text_equal(text_in(json_array_get(regions, i), "name"), sweep->options.region))
            return json_array_get(regions, i);
    return sweep->options.region ? NULL : run;
}

const char *jk_point_origin(const jk_point *point)
{
    return text_in(json_object_get(point->record, "total"), "origin");
}

/* An idle point has no regions and does no work, so it is always taken whole. */
static json_t *subject_in(const jk_sweep *sweep, const jk_point *point, json_t *run)
{
    return point->shown.idle ? run : subject_of(sweep, run);
}

static double amount_in(const jk_sweep *sweep, const jk_point *point, json_t *subject)
{
    if (!sweep->options.per || point->shown.idle)
        return subject ? 1 : NAN;
    double amount = number_in(json_object_get(subject, "work"), sweep->options.per);
    return amount > 0 ? amount : NAN;
}

static jk_figure energy_in(json_t *subject, double amount)
{
    json_t *total = json_object_get(subject, "total");
    json_t *interval = json_object_get(total, "interval_j");
    double energy_j = number_in(total, "energy_j");
    return (jk_figure){
        energy_j / amount, number_of(json_array_get(interval, 0), energy_j) / amount,
        number_of(json_array_get(interval, 1), json_is_array(interval) ? INFINITY : energy_j) /
            amount};
}

/* `below` and `above` are the sensor's doubt, to which the scatter of the runs is added. */
static jk_figure around(double value, const jk_moments *runs, double below, double above)
{
    double scatter = runs->count > 1 ? jk_moments_half_width(runs) : 0;
    return (jk_figure){value, isnan(value) ? NAN : fmax(0, value - hypot(scatter, below)),
                       value + hypot(scatter, above)};
}

/* Returns whether every run has the region and the work. A longer run also takes more energy, so
 * the interval of the power comes from each run's own power, not from that of the energy. */
static bool find_figures(const jk_sweep *sweep, jk_point *point)
{
    jk_sweep_point *shown = &point->shown;
    json_t *runs = json_object_get(point->record, "runs");
    jk_moments times = {0};
    jk_moments powers = {0};
    jk_moments products = {0};
    double below = 0;
    double above = 0;
    for (size_t i = 0, count = json_array_size(runs); i < count; i++) {
        json_t *subject = subject_in(sweep, point, json_array_get(runs, i));
        double amount = amount_in(sweep, point, subject);
        double time_s = number_in(subject, "duration_s") / amount;
        jk_figure energy = energy_in(subject, amount);
        jk_moments_add(&times, time_s);
        jk_moments_add(&powers, energy.value / time_s);
        jk_moments_add(&products, energy.value * time_s);
        below += fmax(0, 1 - energy.low / energy.value) / (double)count;
        above += fmax(0, energy.high / energy.value - 1) / (double)count;
    }
    json_t *subject = subject_in(sweep, point, point->record);
    double amount = amount_in(sweep, point, subject);
    shown->energy_j = energy_in(subject, amount);
    shown->time_s = around(number_in(subject, "duration_s") / amount, &times, 0, 0);
    double power_w = shown->energy_j.value / shown->time_s.value;
    double edp_js = shown->energy_j.value * shown->time_s.value;
    shown->power_w = around(power_w, &powers, below * power_w, above * power_w);
    shown->edp_js = around(edp_js, &products, below * edp_js, above * edp_js);
    return times.count == json_array_size(runs);
}

static const char *list_parts(jk_sweep *sweep, json_t *record)
{
    char parts[4096] = "";
    json_t *channels = json_object_get(record, "channels");
    for (size_t i = 0; i < json_array_size(channels); i++) {
        json_t *channel = json_array_get(channels, i);
        if (json_is_true(json_object_get(channel, "in_total")) && text_in(channel, "id"))
            jk_text_append(parts, sizeof parts, " + ", text_in(channel, "id"));
    }
    return jk_names_keep(&sweep->notes->names, parts);
}

static const char *find_fault(jk_sweep *sweep, jk_point *point, bool in_every_run)
{
    const jk_sweep_options *options = &sweep->options;
    json_t *subject = subject_in(sweep, point, point->record);
    const char *status = text_in(json_object_get(subject, "total"), "status");
    if (!subject)
        return jk_sweep_text(sweep, "it has no region '%s'", options->region);
    if (isnan(amount_in(sweep, point, subject)))
        return jk_sweep_text(sweep, "it counted no '%s'", options->per);
    if (!in_every_run)
        return "some of its runs lack the region or the work";
    if (number_in(subject, "unfinished") > 0)
        return "its region never ended";
    if ((options->region || options->per) && number_in(point->record, "lost_marks") > 0)
        return "some of its marks were lost";
    if (!status)
        return "it has no total; --total names the channels that make one";
    if (strcmp(status, "ok") != 0)
        return jk_sweep_text(sweep, "its energy is %s", status);
    return isfinite(point->shown.power_w.value) ? NULL : "it took no time";
}

void jk_point_assess(jk_sweep *sweep, jk_point *point)
{
    jk_sweep_point *shown = &point->shown;
    shown->time_s = shown->energy_j = shown->power_w = shown->edp_js = (jk_figure){NAN, NAN, NAN};
    shown->pareto = shown->within_limits = false;
    shown->reason = jk_names_keep(&sweep->notes->names, text_in(point->record, "reason"));
    point->slowdown = NAN;
    if (shown->status != JK_POINT_MEASURED)
        return;
    bool in_every_run = find_figures(sweep, point);
    point->parts = list_parts(sweep, point->record);
    shown->reason = find_fault(sweep, point, in_every_run);
    if (!in_every_run || number_in(subject_in(sweep, point, point->record), "unfinished") > 0)
        shown->time_s = (jk_figure){NAN, NAN, NAN};
    /* What the sensor could not see has a range, and no figure. */
    if (jk_text_equal(shown->reason, "its energy is unresolved"))
        shown->energy_j.value = shown->power_w.value = shown->edp_js.value = NAN;
}
