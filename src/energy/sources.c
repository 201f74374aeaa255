#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "energy/analysis.h"
#include "energy/profile.h"
#include "trace/pick.h"

static const jk_channel *channel_of_source(const void *sources, size_t index)
{
    return &((const jk_source *)sources)[index].track->channel;
}

jk_status jk_find_source(const jk_analysis *analysis, const char *name, size_t *index,
                         jk_error **error)
{
    jk_candidates sources = {channel_of_source, analysis->sources.items, analysis->sources.count,
                             "channel"};
    return jk_pick(sources, name, index, error);
}

const jk_channel *jk_parent_of(const jk_trace *trace, const jk_channel *channel)
{
    const jk_track *parent = jk_trace_find(trace, channel->parent);
    return parent ? &parent->channel : NULL;
}

static jk_status check_depth(const jk_trace *trace, const jk_channel *channel, jk_error **error)
{
    enum {
        DEEPEST = 16
    };
    int depth = 0;
    for (const jk_channel *outer = channel; (outer = jk_parent_of(trace, outer));)
        if (++depth > DEEPEST)
            return jk_fail(error, JK_ERROR_INPUT, "Their parents may form a circle.",
                           "%s: channels lie more than %d deep within each other", channel->id,
                           DEEPEST);
    return JK_OK;
}

static jk_status list_sources(jk_analysis *analysis, jk_error **error)
{
    for (size_t i = 0; i < analysis->trace->tracks.count; i++) {
        jk_source source = {.track = &analysis->trace->tracks.items[i], .part = JK_NO_INDEX};
        source.wanted = source.track->channel;
        JK_TRY(check_depth(analysis->trace, &source.wanted, error));
        if (jk_channel_is_energy(&source.wanted) && !JK_PUSH(analysis->sources, source))
            return jk_fail_memory(error);
    }
    if (analysis->sources.count == 0)
        return jk_fail(error, JK_ERROR_INPUT, NULL, "the trace has no power or energy channel");
    return JK_OK;
}

/* By id; or else by label, so that a profile made from one log serves the next. */
static jk_status apply_profile(jk_analysis *analysis, const jk_profile *profile, jk_error **error)
{
    size_t applied = 0;
    for (size_t i = 0; i < profile->entries.count; i++) {
        const jk_profile_entry *entry = &profile->entries.items[i];
        size_t index = 0;
        if (jk_find_source(analysis, entry->id, &index, NULL) != JK_OK &&
            jk_find_source(analysis, entry->label, &index, NULL) != JK_OK)
            continue;
        jk_channel *channel = &analysis->sources.items[index].wanted;
        if (strcmp(channel->id, entry->id) != 0)
            jk_trace_warn(analysis->notes, "%s is given the profile of %s", channel->id, entry->id);
        jk_profile_entry_apply(entry, channel, &analysis->notes->names);
        applied++;
    }
    if (applied == 0)
        return jk_fail(error, JK_ERROR_INPUT, NULL, "%s: none of its channels is in this trace",
                       analysis->options.profile);
    return JK_OK;
}

static jk_status read_profile(jk_analysis *analysis, jk_error **error)
{
    if (!analysis->options.profile)
        return JK_OK;
    jk_profile profile = {0};
    jk_status status = jk_profile_read(&profile, analysis->options.profile, error);
    if (status == JK_OK)
        status = apply_profile(analysis, &profile, error);
    jk_profile_free(&profile);
    return status;
}

static jk_status apply_response(jk_analysis *analysis, const char *option, jk_error **error)
{
    const char *equals = strrchr(option, '=');
    size_t only = JK_NO_INDEX;
    jk_response response;
    JK_TRY(jk_response_parse(equals ? equals + 1 : option, &response, error));
    if (equals) {
        char name[1024];
        jk_format(name, sizeof name, "%.*s", (int)(equals - option), option);
        JK_TRY(jk_find_source(analysis, name, &only, error));
    }
    for (size_t i = 0; i < analysis->sources.count; i++) {
        jk_channel *channel = &analysis->sources.items[i].wanted;
        /* A simulator's truth and an estimate come from no sensor, so nothing makes them lag. */
        bool sensed =
            channel->origin == JK_ORIGIN_MEASURED || !jk_text_equal(channel->response, "none");
        if (equals ? i == only : sensed) {
            channel->response =
                jk_names_keep(&analysis->notes->names, jk_response_format(response).text);
            channel->response_stdev_s = channel->delay_stdev_s =
                0; /* what is typed is taken as exact */
        }
    }
    return JK_OK;
}

/* A response for one channel wins over one for all, in whichever order they were given. */
static jk_status apply_responses(jk_analysis *analysis, jk_error **error)
{
    for (int named = 0; named < 2; named++)
        for (const char *const *option = analysis->options.responses; option && *option; option++)
            if ((strchr(*option, '=') != NULL) == named)
                JK_TRY(apply_response(analysis, *option, error));
    return JK_OK;
}

static jk_status keep_named_channels(jk_analysis *analysis, jk_error **error)
{
    const char *const *names = analysis->options.channels;
    if (!names || !*names)
        return JK_OK;
    bool *named = calloc(analysis->sources.count, sizeof *named);
    jk_status status = named ? JK_OK : jk_fail_memory(error);
    for (size_t index = 0; *names && status == JK_OK; names++) {
        status = jk_find_source(analysis, *names, &index, error);
        named[index] = true;
    }
    size_t kept = 0;
    for (size_t i = 0; status == JK_OK && i < analysis->sources.count; i++)
        if (named[i])
            analysis->sources.items[kept++] = analysis->sources.items[i];
    analysis->sources.count = kept;
    free(named);
    return status;
}

static jk_status describe_sources(jk_analysis *analysis, jk_error **error)
{
    jk_result *result = analysis->result;
    result->curves = calloc(analysis->sources.count + 1, sizeof *result->curves);
    if (!result->curves)
        return jk_fail_memory(error);
    result->channel_count = analysis->sources.count;
    for (size_t i = 0; i < analysis->sources.count; i++) {
        jk_source *source = &analysis->sources.items[i];
        if (source->wanted.response)
            JK_TRY(jk_response_parse(source->wanted.response, &source->response, error));
        jk_trace_add_track(result->about,
                           &(jk_track){.channel = source->wanted, .series = JK_NO_INDEX});
        JK_TRY(jk_trace_check(result->about, error));
        source->channel = &result->about->tracks.items[i].channel;
        source->curves = &result->curves[i];
    }
    return JK_OK;
}

jk_status jk_choose_sources(jk_analysis *analysis, jk_error **error)
{
    if ((unsigned)analysis->options.method > JK_METHOD_FIT)
        return jk_fail(error, JK_ERROR_ARGUMENT, NULL, "there is no method number %u",
                       (unsigned)analysis->options.method);
    JK_TRY(list_sources(analysis, error));
    JK_TRY(read_profile(analysis, error));
    JK_TRY(apply_responses(analysis, error));
    JK_TRY(keep_named_channels(analysis, error));
    return describe_sources(analysis, error);
}
