/* Chooses the channels that make the total, so that each watt counts once. */
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "energy/analysis.h"

static bool contains(const jk_trace *trace, const jk_channel *outer, const jk_channel *inner)
{
    /* The count guards against a file whose parents form a circle. */
    for (size_t depth = 0; depth < trace->tracks.count; depth++) {
        const jk_track *parent = jk_trace_find(trace, inner->parent);
        if (!parent)
            return false;
        inner = &parent->channel;
        if (jk_same_device(inner, outer))
            return true;
    }
    return false;
}

/* Views of one device share a part. */
static void add_part(jk_analysis *analysis, jk_source *source)
{
    for (size_t i = 0; i < analysis->sources.count; i++) {
        const jk_source *other = &analysis->sources.items[i];
        if (other->part != JK_NO_INDEX && jk_same_device(other->channel, source->channel)) {
            source->part = other->part;
            return;
        }
    }
    source->part = analysis->part_count++;
}

static jk_status add_named_part(jk_analysis *analysis, const char *name, jk_error **error)
{
    size_t index = 0;
    JK_TRY(jk_find_source(analysis, name, &index, error));
    const jk_channel *channel = analysis->sources.items[index].channel;
    for (size_t i = 0; i < analysis->sources.count; i++) {
        const jk_channel *other = analysis->sources.items[i].channel;
        if (analysis->sources.items[i].part != JK_NO_INDEX &&
            (jk_same_device(other, channel) || contains(analysis->trace, other, channel) ||
             contains(analysis->trace, channel, other)))
            return jk_fail(error, JK_ERROR_INPUT, "Leave one of them out of the total.",
                           "%s and %s measure the same watts, in whole or in part", other->id,
                           channel->id);
    }
    add_part(analysis, &analysis->sources.items[index]);
    return JK_OK;
}

static jk_status add_named_parts(jk_analysis *analysis, const char *sum, jk_error **error)
{
    for (;;) {
        /* A name may have a plus of its own, as "+12V" does, so the longest that exists is taken.
         */
        char name[1024];
        size_t index = 0;
        jk_format(name, sizeof name, "%s", sum);
        size_t length = strlen(name);
        for (char *plus; (plus = strrchr(name, '+')) && plus > name &&
                         jk_find_source(analysis, jk_text_trim(name), &index, NULL) != JK_OK;) {
            *plus = '\0';
            length = (size_t)(plus - name);
        }
        JK_TRY(add_named_part(analysis, jk_text_trim(name), error));
        if (!sum[length])
            return JK_OK;
        sum += length + 1;
    }
}

/* Whether another channel that counts in the same way makes this one needless. */
static bool is_covered(const jk_analysis *analysis, const jk_channel *channel)
{
    for (size_t i = 0; i < analysis->sources.count; i++) {
        const jk_channel *other = analysis->sources.items[i].channel;
        if (other->counting != channel->counting || jk_same_device(other, channel))
            continue;
        unsigned roles = JK_ROLE_BIT(other->role) | other->also_covers;
        bool measures_it = other->origin != JK_ORIGIN_ESTIMATED &&
                           (roles & (JK_ROLE_BIT(channel->role) | JK_ROLE_BIT(JK_ROLE_MODULE)));
        if (contains(analysis->trace, other, channel) ||
            (channel->origin == JK_ORIGIN_ESTIMATED && measures_it))
            return true;
    }
    return false;
}

static void add_parts(jk_analysis *analysis, jk_counting counting, bool estimates)
{
    const char *first = NULL;
    for (size_t i = 0; i < analysis->sources.count; i++) {
        jk_source *source = &analysis->sources.items[i];
        const jk_channel *channel = source->channel;
        if (channel->counting != counting || source->duplicate || is_covered(analysis, channel) ||
            (channel->origin == JK_ORIGIN_ESTIMATED && !estimates))
            continue;
        first = first ? first : channel->id;
        /* Two batteries add up to the whole system; a battery and a wall meter do not. */
        if (counting != JK_COUNTING_WHOLE ||
            strncmp(first, channel->id, strcspn(first, "/") + 1) == 0)
            add_part(analysis, source);
    }
}

static void clear_parts(jk_analysis *analysis)
{
    analysis->part_count = 0;
    for (size_t i = 0; i < analysis->sources.count; i++)
        analysis->sources.items[i].part = JK_NO_INDEX;
}

jk_status jk_choose_parts(jk_analysis *analysis, jk_error **error)
{
    if (analysis->options.total)
        return add_named_parts(analysis, analysis->options.total, error);
    /* An estimate fills in beside measured parts, but gives way to a reading of the whole. */
    add_parts(analysis, JK_COUNTING_PART, false);
    if (analysis->part_count == 0)
        add_parts(analysis, JK_COUNTING_WHOLE, true);
    else
        clear_parts(analysis);
    if (analysis->part_count == 0)
        add_parts(analysis, JK_COUNTING_PART, true);
    if (analysis->part_count > 0)
        return JK_OK;
    add_parts(analysis, JK_COUNTING_UNKNOWN, true);
    if (analysis->part_count == 0)
        add_parts(analysis, JK_COUNTING_NEVER, true);
    if (analysis->part_count == 1)
        return JK_OK;
    clear_parts(analysis);
    jk_trace_warn(analysis->notes, "there is no total, because these channels may overlap; name "
                                   "those that add up with --total A+B");
    return JK_OK;
}
