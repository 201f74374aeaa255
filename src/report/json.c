/* Results and channel lists as JSON. schemas/ describes both. */
#include <math.h>
#include <stdlib.h>

#include "base/units.h"
#include "report/document.h"
#include "report/writers.h"
#include "trace/head.h"

/* The outer levels are written as they come, since a result may have millions of regions. */
typedef struct writer {
    FILE *stream;
    bool failed;
} writer;

/* Takes the value over. */
static void put(writer *out, const char *before, json_t *value, size_t flags)
{
    char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(JK_JSON_DIGITS) | flags);
    out->failed |= !text;
    fprintf(out->stream, "%s%s", before, text ? text : "null");
    free(text);
    json_decref(value);
}

static void set(writer *out, json_t *object, const char *key, json_t *value)
{
    out->failed |= json_object_set_new(object, key, value) != 0;
}

/* A mean count over runs need not be whole. */
static json_t *count(double value)
{
    return fabs(value - round(value)) < 1e-9 ? json_integer(llround(value)) : jk_json_number(value);
}

static json_t *range(double low, double high)
{
    return isnan(low) ? json_null() : json_pack("[oo]", jk_json_number(low), jk_json_number(high));
}

static json_t *identity(const jk_channel *channel)
{
    static const jk_channel none;
    const jk_channel *c = channel ? channel : &none;
    return json_pack("{ss? ss? ss? ss? ss? ss?}", "id", c->id, "label", c->label, "role",
                     channel ? jk_word(&jk_roles, c->role) : NULL, "host", c->host, "device",
                     c->device, "parent", c->parent);
}

static void add_extras(writer *out, json_t *object, const jk_energy *energy,
                       const jk_figures *figures)
{
    json_t *per_unit = json_object();
    for (size_t i = 0; i < figures->work_count; i++)
        set(out, per_unit, figures->work[i].unit,
            jk_json_number(energy->energy_j / figures->work[i].amount));
    set(out, object, "per_unit_j", per_unit);
    if (figures->summary.name || !isnan(energy->attributed_j))
        set(out, object, "attributed_j", jk_json_number(energy->attributed_j));
    if (!isnan(energy->idle_w)) {
        set(out, object, "idle_w", jk_json_number(energy->idle_w));
        set(out, object, "above_idle_j", jk_json_number(energy->above_idle_j));
    }
    if (!isnan(energy->stdev_j)) {
        set(out, object, "stdev_j", jk_json_number(energy->stdev_j));
        set(out, object, "min_j", jk_json_number(energy->min_j));
        set(out, object, "max_j", jk_json_number(energy->max_j));
    }
    if (!energy->channel) {
        set(out, object, "covers", jk_roles_to_json(energy->covers));
        set(out, object, "lacks", jk_roles_to_json(energy->lacks));
    }
}

static json_t *energy_to_json(writer *out, const jk_energy *energy, const jk_figures *figures)
{
    const char *response = energy->channel ? energy->channel->response : NULL;
    json_t *object = identity(energy->channel);
    set(out, object, "in_total", json_boolean(energy->in_total));
    set(out, object, "shared", json_boolean(energy->shared));
    set(out, object, "origin", json_string(jk_word(&jk_origins, energy->origin)));
    set(out, object, "status", json_string(jk_word(&jk_statuses, energy->status)));
    set(out, object, "method", json_string(jk_word(&jk_methods, energy->method)));
    set(out, object, "response", response ? json_string(response) : json_null());
    set(out, object, "energy_j", jk_json_number(energy->energy_j));
    set(out, object, "raw_energy_j", jk_json_number(energy->raw_energy_j));
    set(out, object, "mean_w", jk_json_number(energy->mean_w));
    set(out, object, "peak_w", jk_json_number(energy->peak_w));
    set(out, object, "interval_j", range(energy->low_j, energy->high_j));
    set(out, object, "tolerance_pct", jk_json_number(energy->tolerance_pct));
    add_extras(out, object, energy, figures);
    return object;
}

static json_t *footprint_to_json(const jk_footprint *own)
{
    return json_pack("{sf so ss? so so so so}", "pue", own->pue, "energy_kwh",
                     jk_json_number(own->energy_kwh), "currency", own->currency, "cost",
                     jk_json_number(own->cost), "cost_interval",
                     range(own->cost_low, own->cost_high), "co2e_g", jk_json_number(own->co2e_g),
                     "co2e_interval_g", range(own->co2e_low_g, own->co2e_high_g));
}

static json_t *figures_to_json(writer *out, const jk_figures *figures)
{
    const jk_summary *summary = &figures->summary;
    json_t *object = json_object();
    json_t *channels = json_array();
    json_t *work = json_object();
    if (summary->name) {
        set(out, object, "name", json_string(summary->name));
        set(out, object, "count", count(summary->count));
        set(out, object, "unfinished", count(summary->unfinished));
        if (summary->on_gpu) {
            set(out, object, "on_gpu", json_true());
            set(out, object, "grouped", json_boolean(summary->grouped));
        }
    } else {
        double share = summary->command_cpu_s / summary->machine_cpu_s;
        set(out, object, "exit_status",
            summary->exit_status < 0 ? json_null() : json_integer(summary->exit_status));
        set(out, object, "command_cpu_s", jk_json_number(summary->command_cpu_s));
        set(out, object, "machine_cpu_s", jk_json_number(summary->machine_cpu_s));
        set(out, object, "cpu_share_pct", jk_json_number(100 * share));
    }
    if (!isnan(summary->start_s))
        set(out, object, "start_s", jk_json_number(summary->start_s));
    set(out, object, "duration_s", jk_json_number(summary->duration_s));
    for (size_t i = 0; i < figures->work_count; i++)
        set(out, work, figures->work[i].unit, jk_json_number(figures->work[i].amount));
    set(out, object, "work", work);
    for (size_t i = 0; i < figures->channel_count; i++)
        channels = jk_json_append(channels, energy_to_json(out, &figures->channels[i], figures));
    set(out, object, "channels", channels);
    set(out, object, "total",
        figures->has_total ? energy_to_json(out, &figures->total, figures) : json_null());
    if (figures->footprint)
        set(out, object, "footprint", footprint_to_json(figures->footprint));
    return object;
}

/* The members of a run, without the braces around them. */
static void put_run(writer *out, const jk_figures *run)
{
    put(out, "", figures_to_json(out, run), JSON_EMBED);
    fputs(",\n \"regions\": [", out->stream);
    for (size_t i = 1; i <= run->region_count; i++)
        put(out, i > 1 ? ",\n  " : "\n  ", figures_to_json(out, &run[i]), 0);
    fputs("]", out->stream);
}

static void put_members(writer *out, const char *key, const jk_result *result,
                        const jk_job_member *(*member_at)(const jk_result *, size_t))
{
    const jk_job_member *member = NULL;
    fprintf(out->stream, ",\n \"%s\": [", key);
    for (size_t i = 0; (member = member_at(result, i)); i++) {
        json_t *who = json_pack("{ss? sb}", "host", member->host, "cut_off", member->cut_off);
        if (member->file) {
            set(out, who, "rank", member->rank < 0 ? json_null() : json_integer(member->rank));
            set(out, who, "file", json_string(member->file));
        }
        put(out, i ? ",\n  {" : "\n  {", who, JSON_EMBED);
        fputs(", ", out->stream);
        put_run(out, jk_figures_of(member->summary));
        fputs("}", out->stream);
    }
    fputs("]", out->stream);
}

static void put_job(writer *out, const jk_result *result)
{
    jk_imbalance imbalance = jk_imbalance_of(result);
    json_t *missing = json_array();
    for (size_t i = 0; i < result->missing_ranks.count; i++)
        missing = jk_json_append(missing, json_integer(result->missing_ranks.items[i]));
    put_members(out, "nodes", result, jk_result_node);
    put_members(out, "ranks", result, jk_result_rank);
    put(out, ",\n \"missing_ranks\": ", missing, 0);
    put(out, ",\n \"imbalance\": ",
        imbalance.most
            ? json_pack("{so so ss? ss?}", "energy_pct", jk_json_number(imbalance.energy_pct),
                        "duration_pct", jk_json_number(imbalance.duration_pct), "most",
                        imbalance.most->host, "least", imbalance.least->host)
            : json_null(),
        0);
}

static json_t *channel_to_json(writer *out, const jk_channel *channel)
{
    json_t *object = identity(channel);
    set(out, object, "quantity", json_string(jk_word(&jk_quantities, channel->quantity)));
    set(out, object, "unit", json_string(jk_unit_symbol(channel->quantity)));
    set(out, object, "kind", json_string(jk_word(&jk_kinds, channel->kind)));
    set(out, object, "origin", json_string(jk_word(&jk_origins, channel->origin)));
    return object;
}

static json_t *conditions_to_json(writer *out, const jk_result *result)
{
    json_t *list = json_array();
    for (size_t i = 0; i < result->conditions.count; i++) {
        const jk_condition *condition = &result->conditions.items[i];
        json_t *object = channel_to_json(out, condition->channel);
        set(out, object, "mean", jk_json_number(condition->mean));
        set(out, object, "min", jk_json_number(condition->min));
        set(out, object, "max", jk_json_number(condition->max));
        list = jk_json_append(list, object);
    }
    return list;
}

static bool put_notes(writer *out, const jk_trace *trace)
{
    put(out, ",\n \"metadata\": ", jk_metadata_to_json(trace), 0);
    put(out, ",\n \"unavailable\": ", jk_unavailable_to_json(trace), 0);
    put(out, ",\n \"warnings\": ", jk_warnings_to_json(trace), 0);
    fputs("}\n", out->stream);
    return !out->failed;
}

bool jk_result_json(const jk_result *result, FILE *stream)
{
    writer out = {.stream = stream};
    fprintf(stream, "{\"schema\": %d,\n ", JK_JSON_SCHEMA);
    put_run(&out, result->sheet.figures);
    for (size_t i = 0; i < result->runs.count; i++) {
        fputs(i ? ",\n  {" : ",\n \"runs\": [\n  {", stream);
        put_run(&out, result->runs.items[i].figures);
        fputs(i + 1 == result->runs.count ? "}]" : "}", stream);
    }
    if (result->ranks.count || result->missing_ranks.count)
        put_job(&out, result);
    if (result->baseline_s > 0)
        put(&out, ",\n \"baseline_s\": ", jk_json_number(result->baseline_s), 0);
    put(&out, ",\n \"late_ticks\": ", json_integer((json_int_t)result->late_ticks), 0);
    put(&out, ",\n \"lost_marks\": ", json_integer((json_int_t)result->about->lost_marks), 0);
    put(&out, ",\n \"conditions\": ", conditions_to_json(&out, result), 0);
    return put_notes(&out, result->about);
}

bool jk_channels_json(const jk_trace *trace, FILE *stream)
{
    writer out = {.stream = stream};
    json_t *lists[2] = {json_array(), json_array()};
    for (size_t i = 0; i < trace->tracks.count; i++) {
        const jk_channel *channel = &trace->tracks.items[i].channel;
        json_t *object = channel_to_json(&out, channel);
        bool energy = jk_channel_is_energy(channel);
        if (energy) {
            set(&out, object, "counting", json_string(jk_word(&jk_countings, channel->counting)));
            set(&out, object, "shared", json_boolean(channel->shared));
            set(&out, object, "response",
                channel->response ? json_string(channel->response) : json_null());
        }
        lists[!energy] = jk_json_append(lists[!energy], object);
    }
    fprintf(stream, "{\"schema\": %d", JK_JSON_SCHEMA);
    put(&out, ",\n \"channels\": ", lists[0], 0);
    put(&out, ",\n \"conditions\": ", lists[1], 0);
    return put_notes(&out, trace);
}
