#include "trace/pulses.h"

#include <joulekit/rig.h>
#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/number.h"
#include "base/spec.h"
#include "trace/edges.h"
#include "trace/pick.h"

enum {
    RISING,
    FALLING,
    BOTH
};

typedef struct rule {
    const jk_track *track;
    const char *name;
    double threshold;
    unsigned edge;
    double delay_s;
} rule;

static jk_status read_rule(jk_trace *trace, const char *text, rule *found, jk_error **error)
{
    jk_spec spec;
    size_t index = 0;
    JK_TRY(jk_spec_parse(&spec, text, "name threshold edge delay", error));
    JK_TRY(jk_trace_pick(trace, spec.subject, false, &index, error));
    const char *name = jk_spec_text(&spec, "name");
    const char *pin_delay = jk_trace_metadata(trace, JK_PIN_DELAY_KEY);
    *found = (rule){&trace->tracks.items[index],
                    jk_names_keep(&trace->names, name && *name ? name : "frame"), .threshold = NAN};
    if (found->track->series == JK_NO_INDEX)
        return jk_fail(error, JK_ERROR_INPUT, NULL, "%s has no samples of its own to hold pulses",
                       found->track->channel.id);
    if (pin_delay && !jk_number_parse(pin_delay, &found->delay_s))
        found->delay_s = 0;
    const char *threshold = jk_spec_text(&spec, "threshold");
    if (threshold && !jk_number_parse(threshold, &found->threshold))
        JK_TRY(jk_spec_quantity(&spec, "threshold", found->track->channel.quantity,
                                &found->threshold, error));
    JK_TRY(jk_spec_quantity(&spec, "delay", JK_QUANTITY_TIME, &found->delay_s, error));
    if (fabs(found->delay_s) > 3600)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "%s: the delay is over an hour", text);
    return jk_spec_choice(&spec, "edge", (const char *[]){"rising", "falling", "both", NULL},
                          &found->edge, error);
}

jk_status jk_trace_declare_pulses(jk_trace *trace, const char *spec, jk_error **error)
{
    rule how;
    JK_TRY(read_rule(trace, spec, &how, error));
    jk_trace_set_metadata(trace, JK_PULSES_KEY, spec);
    return jk_trace_check(trace, error);
}

static void remove_earlier_frames(jk_trace *trace)
{
    size_t *moved_to = calloc(trace->regions.count + 1, sizeof *moved_to);
    size_t kept = 0;
    trace->failed |= !moved_to;
    if (!moved_to)
        return;
    for (size_t i = 0; i < trace->regions.count; i++) {
        moved_to[i] = trace->regions.items[i].from_pulses ? JK_NO_INDEX : kept;
        if (moved_to[i] != JK_NO_INDEX)
            trace->regions.items[kept++] = trace->regions.items[i];
    }
    trace->regions.count = kept;
    kept = 0;
    for (size_t i = 0; i < trace->work.count; i++) {
        jk_trace_work work = trace->work.items[i];
        if (work.region != JK_NO_INDEX && moved_to[work.region] == JK_NO_INDEX)
            continue;
        work.region = work.region == JK_NO_INDEX ? JK_NO_INDEX : moved_to[work.region];
        trace->work.items[kept++] = work;
    }
    trace->work.count = kept;
    free(moved_to);
}

/* jk_frame marks the frames that it pulses, and under one name each would count twice. */
static const char *free_name(jk_trace *trace, const char *name)
{
    for (size_t i = 0; i < trace->regions.count; i++)
        if (trace->regions.items[i].name == name)
            return jk_names_format(&trace->names, "%s (pulses)", name);
    return name;
}

/* Returns how many there are. */
static size_t add_frames(jk_trace *trace, const rule *how, const jk_crossings *crossings)
{
    const char *name = free_name(trace, how->name);
    const char *unit = jk_names_keep(&trace->names, "frame");
    int64_t delay_ns = jk_nanoseconds(how->delay_s);
    const jk_crossing *start = NULL;
    size_t count = 0;
    for (size_t i = 0; i < crossings->all.count; i++) {
        const jk_crossing *edge = &crossings->all.items[i];
        start = edge->after_gap ? NULL : start;
        if (how->edge != BOTH && edge->rising != (how->edge == RISING))
            continue;
        if (start) {
            jk_trace_region frame = {name, start->time_ns - delay_ns, edge->time_ns - delay_ns,
                                     .from_pulses = true};
            JK_TRACE_PUSH(trace, trace->work,
                          (jk_trace_work){unit, 1, frame.end_ns, .region = trace->regions.count});
            JK_TRACE_PUSH(trace, trace->regions, frame);
            count++;
        }
        start = edge;
    }
    return count;
}

jk_status jk_trace_add_frames(jk_trace *trace, const char *pulses, jk_error **error)
{
    if (!trace || !pulses)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "jk_trace_add_frames was given NULL");
    rule how;
    jk_crossings crossings;
    JK_TRY(read_rule(trace, pulses, &how, error));
    const char *id = how.track->channel.id;
    trace->failed |= !jk_find_crossings(trace, how.track, how.threshold, &crossings);
    if (crossings.has_levels) {
        remove_earlier_frames(trace);
        jk_trace_set_metadata(trace, JK_PULSES_KEY, pulses);
        if (add_frames(trace, &how, &crossings) == 0)
            jk_trace_warn(trace, "%s has too few pulses for a whole frame", id);
        else if (crossings.barely_seen)
            jk_trace_warn(trace,
                          "%s: some pulses are one sample wide, so others may have been missed and "
                          "their frames joined; widen them, or sample faster",
                          id);
    }
    free(crossings.all.items);
    if (!crossings.has_levels)
        return jk_fail(error, JK_ERROR_INPUT,
                       isnan(how.threshold) ? "If it has some, give their threshold, as in "
                                              "--pulses CHANNEL,threshold=1.5V."
                                            : NULL,
                       "%s shows no pulses%s", id,
                       isnan(how.threshold) ? "" : " that cross the threshold");
    return jk_trace_check(trace, error);
}

void jk_trace_follow_pulses(jk_trace *trace)
{
    const char *spec = jk_trace_metadata(trace, JK_PULSES_KEY);
    jk_error *error = NULL;
    if (spec && jk_trace_add_frames(trace, spec, &error) != JK_OK)
        jk_trace_warn(trace, "%s, so there are no frames from it", jk_error_message(error));
    jk_error_free(error);
}
