/* Whether two results can be compared at all, and what else differed between them. */
#include <math.h>

#include "base/text.h"
#include "base/units.h"
#include "energy/compare/difference.h"
#include "trace/words.h"

static void rule_out(jk_difference *difference, const char *reason)
{
    difference->comparable = false;
    jk_trace_warn(difference->about, "A and B are not comparable: %s", reason);
}

/* Whether every device in one's total is in the other's. */
static bool has_devices_of(const jk_figures *one, const jk_figures *other)
{
    for (size_t i = 0; i < other->channel_count; i++) {
        const jk_channel *wanted = other->channels[i].channel;
        bool found = !other->channels[i].in_total;
        for (size_t j = 0; j < one->channel_count; j++) {
            const jk_channel *own = one->channels[j].channel;
            /* A simulated board is the same on any host, and two plain logs say nothing of theirs.
             */
            bool anywhere =
                own->origin == JK_ORIGIN_SIMULATED && jk_text_equal(own->device, wanted->device);
            bool unnamed = own->counting == JK_COUNTING_UNKNOWN &&
                           wanted->counting == JK_COUNTING_UNKNOWN && !own->host && !wanted->host;
            found |=
                one->channels[j].in_total && (anywhere || unnamed || jk_same_device(own, wanted));
        }
        if (!found)
            return false;
    }
    return true;
}

static void check_totals(jk_difference *difference, const jk_figures *a, const jk_figures *b)
{
    jk_names *names = &difference->about->names;
    if (a->total.origin != b->total.origin)
        rule_out(difference, jk_names_format(names, "one is %s and the other %s",
                                             jk_word(&jk_origins, a->total.origin),
                                             jk_word(&jk_origins, b->total.origin)));
    else if (a->total.covers != b->total.covers)
        rule_out(difference, "their totals cover different parts of the machine");
    else if (!has_devices_of(a, b) || !has_devices_of(b, a))
        rule_out(difference, "they were measured on different devices");
    if (a->summary.exit_status > 0 || b->summary.exit_status > 0)
        rule_out(difference, "a command failed");
}

static void add_setting(jk_difference *difference, const char *name, const char *a, const char *b)
{
    jk_names *names = &difference->about->names;
    if (!jk_text_equal(a, b))
        JK_TRACE_PUSH(difference->about, difference->settings,
                      (jk_setting){jk_names_keep(names, name),
                                   {jk_names_keep(names, a), jk_names_keep(names, b)}});
}

static void compare_metadata(jk_difference *difference, const jk_trace *a, const jk_trace *b)
{
    for (size_t i = 0; i < a->metadata.count + b->metadata.count; i++) {
        bool of_b = i >= a->metadata.count;
        const char *key =
            of_b ? b->metadata.items[i - a->metadata.count].key : a->metadata.items[i].key;
        if (!jk_text_is_one_of(key, "command started") && !(of_b && jk_trace_metadata(a, key)))
            add_setting(difference, key, jk_trace_metadata(a, key), jk_trace_metadata(b, key));
    }
}

static void compare_clocks(jk_difference *difference, const jk_result *a, const jk_result *b)
{
    for (size_t i = 0; i < a->conditions.count; i++)
        for (size_t j = 0; j < b->conditions.count; j++) {
            const jk_condition *first = &a->conditions.items[i];
            const jk_condition *second = &b->conditions.items[j];
            if (!jk_text_equal(first->channel->id, second->channel->id))
                continue;
            if (first->channel->quantity == JK_QUANTITY_FREQUENCY &&
                fabs(second->mean - first->mean) > 0.02 * first->mean)
                add_setting(difference, first->channel->id,
                            jk_show(first->mean, JK_QUANTITY_FREQUENCY).text,
                            jk_show(second->mean, JK_QUANTITY_FREQUENCY).text);
            if (first->channel->quantity == JK_QUANTITY_THROTTLE)
                add_setting(difference, first->channel->id,
                            first->mean > 0 ? "throttled" : "not throttled",
                            second->mean > 0 ? "throttled" : "not throttled");
        }
}

static void compare_channels(jk_difference *difference, const jk_result *a, const jk_result *b)
{
    for (size_t i = 0; i < a->channel_count; i++) {
        const jk_channel *own = jk_trace_channel(a->about, i);
        const jk_track *other = jk_trace_find(b->about, own->id);
        if (!other || !a->sheet.figures->channels[i].in_total)
            continue;
        add_setting(difference,
                    jk_names_format(&difference->about->names, "%s power limit", own->id),
                    jk_show(own->limit_w, JK_QUANTITY_POWER).text,
                    jk_show(other->channel.limit_w, JK_QUANTITY_POWER).text);
        if (jk_gain_of(own) != jk_gain_of(&other->channel) ||
            own->offset_w != other->channel.offset_w)
            rule_out(difference, "their sensors' gains were calibrated differently");
    }
}

void jk_compare_circumstances(jk_difference *difference, const jk_result *const results[2],
                              const jk_figures *const guarded[2])
{
    difference->comparable = true;
    check_totals(difference, results[0]->sheet.figures, results[1]->sheet.figures);
    for (int side = 0; side < 2; side++)
        if (!guarded[side] || guarded[side]->total.status == JK_ENERGY_PARTIAL ||
            guarded[side]->total.status == JK_ENERGY_MISSING)
            rule_out(difference,
                     side ? "some of B's energy is missing" : "some of A's energy is missing");
    compare_metadata(difference, results[0]->about, results[1]->about);
    compare_clocks(difference, results[0], results[1]);
    compare_channels(difference, results[0], results[1]);
}
