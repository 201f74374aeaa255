/* Counters that cannot be taken at their word: frozen, repeated, or at odds with a power reading.
 */
#include <math.h>

#include "base/units.h"
#include "energy/analysis.h"

static bool is_counter(const jk_source *source)
{
    return source->channel->kind == JK_KIND_CUMULATIVE;
}

static void check_frozen(jk_analysis *analysis, jk_source *counter)
{
    const jk_curve *raw = &counter->curves->raw;
    if (raw->count < 2 || jk_curve_energy_at(raw, INFINITY) > 0)
        return;
    double seen_s =
        jk_curve_time(raw, raw->count - 1) - jk_curve_time(raw, 0) - jk_curve_gaps_s(raw);
    /* Parts of a package, such as an idle integrated GPU, do sleep for that long. */
    if (seen_s < fmax(0.25, 2.5 * counter->response.update_s) || counter->channel->parent)
        return;
    counter->distrusted = true;
    jk_trace_warn(analysis->notes,
                  "%s: the counter never moved in %s, so it is probably frozen and its 0 J wrong",
                  counter->channel->id, jk_show(seen_s, JK_QUANTITY_TIME).text);
}

/* Some processors show one register under each die. The two are read a moment apart, so they may
 * differ by an update, but not by more for long. */
static void check_twin(jk_analysis *analysis, jk_source *source)
{
    const double update_j = 0.5;
    const jk_track *own = source->track;
    const jk_track *twin = jk_trace_find(analysis->trace, own->twin);
    if (!twin || twin == own || twin->series != own->series || jk_track_count(own) == 0)
        return;
    bool was_apart = false;
    bool ends_equal = false;
    for (size_t i = 0; i < jk_track_count(own); i++) {
        double difference = fabs(jk_track_value(own, i) - jk_track_value(twin, i));
        if (difference > update_j && was_apart)
            return;
        was_apart = difference > update_j;
        ends_equal |=
            difference == 0 && i + 3 >= jk_track_count(own) && (i > 0 || jk_track_count(own) == 1);
    }
    for (size_t i = 0; ends_equal && i < analysis->sources.count; i++)
        source->duplicate |= analysis->sources.items[i].track == twin;
    if (source->duplicate)
        jk_trace_warn(analysis->notes, "%s always equals %s, so they count once", own->channel.id,
                      twin->channel.id);
}

static void compare_views(jk_analysis *analysis, jk_source *counter, const jk_source *power)
{
    const jk_curve *a = &counter->curves->raw;
    const jk_curve *b = &power->curves->raw;
    if (a->count < 2 || b->count < 2)
        return;
    /* Over all that both saw, the lead-in and the tail too, where most of their lags cancel. */
    jk_interval both = {fmax(jk_curve_time(a, 0), jk_curve_time(b, 0)),
                        fmin(jk_curve_time(a, a->count - 1), jk_curve_time(b, b->count - 1))};
    if (both.end_s - both.start_s < fmax(0.25, 2.5 * counter->response.update_s))
        return;
    jk_tally counted = jk_curve_tally(a, &both, 1);
    jk_tally integrated = jk_curve_tally(b, &both, 1);
    if (counted.gap_s > 0 || integrated.gap_s > 0)
        return;
    double drift_w = fabs(jk_curve_power_at(b, both.end_s) - jk_curve_power_at(b, both.start_s));
    double slack_j = drift_w * (power->response.constant_s + power->response.update_s + b->step_s);
    if (fabs(counted.energy_j - integrated.energy_j) <= 0.15 * integrated.energy_j + slack_j)
        return;
    counter->distrusted = true;
    jk_trace_warn(analysis->notes,
                  "%s and %s disagree: over the whole recording they give %s and %s; the total "
                  "uses the power reading",
                  counter->channel->id, power->channel->id,
                  jk_show(counted.energy_j, JK_QUANTITY_ENERGY).text,
                  jk_show(integrated.energy_j, JK_QUANTITY_ENERGY).text);
}

/* The power view that sees the most of the time. */
static const jk_source *power_view_of(const jk_analysis *analysis, const jk_source *counter)
{
    const jk_source *best = NULL;
    for (size_t i = 0; i < analysis->sources.count; i++) {
        const jk_source *view = &analysis->sources.items[i];
        if (!is_counter(view) && jk_same_device(view->channel, counter->channel) &&
            (!best || view->response.constant_s > best->response.constant_s))
            best = view;
    }
    return best;
}

void jk_check_views(jk_analysis *analysis)
{
    for (size_t i = 0; i < analysis->sources.count; i++) {
        jk_source *source = &analysis->sources.items[i];
        if (!is_counter(source) || source->channel->origin == JK_ORIGIN_ESTIMATED)
            continue;
        check_frozen(analysis, source);
        check_twin(analysis, source);
        const jk_source *power = power_view_of(analysis, source);
        if (power && !source->distrusted)
            compare_views(analysis, source, power);
    }
}
