/* The tables of a rig: each rail's sensors against its reference, and the rails against the wall.
 */
#include "base/error.h"
#include "base/text.h"
#include "energy/compare/deviations.h"

/* Its channel, or NULL if the analysis was told to leave that out. */
static const jk_channel *add_channel(const jk_comparer *comparer, jk_side *side, const char *id)
{
    const jk_result *result = comparer->comparison->result;
    for (size_t c = 0; c < result->channel_count; c++)
        if (jk_text_equal(jk_trace_channel(result->about, c)->id, id)) {
            jk_side_add(comparer, side, c);
            return jk_trace_channel(result->about, c);
        }
    return NULL;
}

static const jk_channel *choose_reference(jk_comparer *comparer, const char *id)
{
    jk_truth *truth = &comparer->comparison->truth;
    jk_side_clear(&comparer->reference);
    const jk_channel *channel = add_channel(comparer, &comparer->reference, id);
    truth->origin = channel && channel->origin > truth->origin ? channel->origin : truth->origin;
    return channel;
}

static bool compare_rail(jk_comparer *comparer, const jk_rail *rail)
{
    const jk_rail_view *truth = jk_rail_seen_by(rail, comparer->comparison->rig.reference);
    jk_deviation names = {.rail = rail->name,
                          .reference = truth ? choose_reference(comparer, truth->id) : NULL};
    bool seen = false;
    for (size_t i = 0; names.reference && i < rail->views.count; i++) {
        const jk_rail_view *view = &rail->views.items[i];
        jk_side_clear(&comparer->sensor);
        names.sensor = view->sensor;
        if (view != truth && (names.channel = add_channel(comparer, &comparer->sensor, view->id)))
            seen |= jk_compare_sides(comparer, names);
    }
    return seen;
}

static bool compare_with_wall(jk_comparer *comparer, const char *sensor)
{
    const jk_rig *rig = &comparer->comparison->rig;
    jk_deviation names = {.sensor = sensor, .reference = choose_reference(comparer, rig->wall)};
    bool complete = names.reference != NULL;
    jk_side_clear(&comparer->sensor);
    for (const jk_rail *rail = rig->rails.items; rail < rig->rails.items + rig->rails.count; rail++)
        if (jk_rail_standing(rig, rail, sensor) == JK_RAIL_ADDED)
            complete &=
                add_channel(comparer, &comparer->sensor, jk_rail_seen_by(rail, sensor)->id) != NULL;
    return complete && jk_compare_sides(comparer, names);
}

static bool is_first_mention(const jk_rig *rig, const jk_rail *rail, const char *sensor)
{
    for (const jk_rail *earlier = rig->rails.items; earlier < rail; earlier++)
        if (jk_rail_seen_by(earlier, sensor))
            return false;
    return true;
}

jk_status jk_compare_rig(jk_comparer *comparer, jk_error **error)
{
    jk_rig *rig = &comparer->comparison->rig;
    JK_TRY(jk_rig_of(rig, comparer->trace, error));
    if (!rig->reference && !rig->wall)
        return jk_fail(error, JK_ERROR_INPUT, "Give it a \"reference\", a \"wall\", or both.",
                       "the rig names no ground truth");
    comparer->comparison->truth.aligned_by = "axis";
    const jk_rail *end = rig->rails.items + rig->rails.count;
    bool seen = false;
    for (const jk_rail *rail = rig->rails.items; rail < end; rail++)
        seen |= compare_rail(comparer, rail);
    for (const jk_rail *rail = rig->rails.items; rig->wall && rail < end; rail++)
        for (size_t i = 0; i < rail->views.count; i++)
            if (is_first_mention(rig, rail, rail->views.items[i].sensor))
                seen |= compare_with_wall(comparer, rail->views.items[i].sensor);
    JK_TRY(jk_trace_check(comparer->comparison->result->about, error));
    if (!seen)
        return jk_fail(error, JK_ERROR_INPUT, "`joulekit analyze` says what each channel saw.",
                       "no sensor overlaps the rig's reference or its wall meter during the run");
    return JK_OK;
}
