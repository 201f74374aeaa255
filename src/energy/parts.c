/* Chooses the channels that make the total, so that each watt counts once. */
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "energy/analysis.h"

static bool contains(const jk_trace *trace, const jk_channel *outer, const jk_channel *inner)
{
    while ((inner = jk_parent_of(trace, inner)))
        if (jk_same_device(inner, outer))
            return true;
    return false;
}

/* Views of one device share a part. In the result's channels, equal texts are equal pointers. */
static void add_part(jk_analysis *analysis, jk_source *source)
{
    for (size_t i = 0; i < analysis->sources.count; i++) {
        const jk_source *other = &analysis->sources.items[i];
        if (other->part != JK_NO_INDEX && other->channel->device == source->channel->device &&
            other->channel->host == source->channel->host) {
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

/* Every channel is on NULL, and one that names no host is on any. */
static bool is_on(const jk_channel *channel, const char *host)
{
    return !host || !channel->host || jk_text_equal(channel->host, host);
}

/* Whether another channel that counts in the same way makes this one needless: one of the device
 * `outer`, or if that is NULL, one that measures what this one estimates. */
static bool is_covered_by(const jk_analysis *analysis, const jk_channel *channel,
                          const jk_channel *outer)
{
    for (size_t i = 0; i < analysis->sources.count; i++) {
        const jk_channel *other = analysis->sources.items[i].channel;
        unsigned roles = JK_ROLE_BIT(other->role) | other->also_covers;
        bool covers =
            outer ? jk_same_device(other, outer)
                  : other->origin != JK_ORIGIN_ESTIMATED &&
                        (roles & (JK_ROLE_BIT(channel->role) | JK_ROLE_BIT(JK_ROLE_MODULE)));
        if (covers && other->counting == channel->counting && is_on(other, channel->host) &&
            !jk_same_device(other, channel))
            return true;
    }
    return false;
}

static bool is_covered(const jk_analysis *analysis, const jk_channel *channel)
{
    for (const jk_channel *outer = channel; (outer = jk_parent_of(analysis->trace, outer));)
        if (is_covered_by(analysis, channel, outer))
            return true;
    return channel->origin == JK_ORIGIN_ESTIMATED && is_covered_by(analysis, channel, NULL);
}

/* Returns how many parts that added. */
static size_t add_parts(jk_analysis *analysis, const char *host, jk_counting counting,
                        bool estimates)
{
    size_t before = analysis->part_count;
    const char *first = NULL;
    for (size_t i = 0; i < analysis->sources.count; i++) {
        jk_source *source = &analysis->sources.items[i];
        const jk_channel *channel = source->channel;
        if (channel->counting != counting || !is_on(channel, host) || source->duplicate ||
            is_covered(analysis, channel) || (channel->origin == JK_ORIGIN_ESTIMATED && !estimates))
            continue;
        first = first ? first : channel->id;
        /* Two batteries add up to the whole system; a battery and a wall meter do not. */
        if (counting != JK_COUNTING_WHOLE ||
            strncmp(first, channel->id, strcspn(first, "/") + 1) == 0)
            add_part(analysis, source);
    }
    return analysis->part_count - before;
}

static void keep_parts(jk_analysis *analysis, size_t count)
{
    analysis->part_count = count;
    for (size_t i = 0; i < analysis->sources.count; i++)
        if (analysis->sources.items[i].part >= count)
            analysis->sources.items[i].part = JK_NO_INDEX;
}

/* False if its channels may overlap. */
static bool add_host(jk_analysis *analysis, const char *host)
{
    size_t before = analysis->part_count;
    /* An estimate fills in beside measured parts, but gives way to a reading of the whole. */
    if (add_parts(analysis, host, JK_COUNTING_PART, false))
        keep_parts(analysis, before);
    else if (add_parts(analysis, host, JK_COUNTING_WHOLE, true))
        return true;
    if (add_parts(analysis, host, JK_COUNTING_PART, true))
        return true;
    size_t added = add_parts(analysis, host, JK_COUNTING_UNKNOWN, true);
    return (added ? added : add_parts(analysis, host, JK_COUNTING_NEVER, true)) == 1;
}

static bool has_parts_on(const jk_analysis *analysis, const char *host)
{
    for (size_t i = 0; i < analysis->sources.count; i++)
        if (analysis->sources.items[i].part != JK_NO_INDEX &&
            is_on(analysis->sources.items[i].channel, host))
            return true;
    return false;
}

jk_status jk_choose_parts(jk_analysis *analysis, jk_error **error)
{
    if (analysis->options.total)
        return add_named_parts(analysis, analysis->options.total, error);
    /* Only a trace of several members can be of several machines. */
    const jk_trace *trace = analysis->trace;
    bool known = trace->members.count || add_host(analysis, NULL);
    for (size_t i = 0; known && i < trace->members.count; i++)
        known = has_parts_on(analysis, trace->members.items[i].host) ||
                add_host(analysis, trace->members.items[i].host);
    if (known)
        return JK_OK;
    keep_parts(analysis, 0);
    jk_trace_warn(analysis->notes, "there is no total, because these channels may overlap; name "
                                   "those that add up with --total A+B");
    return JK_OK;
}
