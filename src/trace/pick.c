#include "trace/pick.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"

typedef enum strictness {
    BY_ID,
    BY_LABEL,
    BY_LABEL_IN_ANY_CASE
} strictness;

static bool answers_to(const jk_channel *channel, const char *name, strictness how)
{
    const char *slash = strrchr(channel->id, '/');
    const char *last_part = slash ? slash + 1 : channel->id;
    bool (*same)(const char *, const char *) = how == BY_LABEL ? jk_text_equal : jk_text_is;
    return how == BY_ID ? jk_text_equal(channel->id, name)
                        : same(channel->label, name) || same(last_part, name);
}

jk_status jk_pick(jk_candidates candidates, const char *name, size_t *index, jk_error **error)
{
    char all[900] = "";
    char matching[900] = "";
    size_t matches = 0;
    for (strictness how = BY_ID; how <= BY_LABEL_IN_ANY_CASE && !matches; how++)
        for (size_t i = 0; i < candidates.count; i++) {
            const jk_channel *channel = candidates.channel_at(candidates.items, i);
            if (!channel)
                continue;
            if (how == BY_ID)
                jk_text_append(all, sizeof all, ", ", channel->id);
            if (answers_to(channel, name, how)) {
                jk_text_append(matching, sizeof matching, ", ", channel->id);
                *index = i;
                matches++;
            }
        }
    if (matches == 1)
        return JK_OK;
    char remedy[1024];
    jk_format(remedy, sizeof remedy, "Name one of: %s.", matches ? matching : all);
    return jk_fail(error, JK_ERROR_INPUT, remedy, "%s %s is called '%s'",
                   matches ? "more than one" : "no", candidates.noun, name);
}

static const jk_channel *any_channel(const void *tracks, size_t index)
{
    return &((const jk_track *)tracks)[index].channel;
}

static const jk_channel *energy_channel(const void *tracks, size_t index)
{
    const jk_channel *channel = any_channel(tracks, index);
    return jk_channel_is_energy(channel) ? channel : NULL;
}

jk_status jk_trace_pick(const jk_trace *trace, const char *name, bool energy_only, size_t *index,
                        jk_error **error)
{
    jk_candidates tracks = {energy_only ? energy_channel : any_channel, trace->tracks.items,
                            trace->tracks.count, energy_only ? "power channel" : "channel"};
    return jk_pick(tracks, name, index, error);
}
