/* Which channels the kernels of each GPU draw on. */
#include <stdlib.h>

#include "base/text.h"
#include "energy/analysis.h"

static bool is_within(const jk_trace *trace, const jk_channel *channel, const char *device)
{
    for (; channel; channel = jk_parent_of(trace, channel))
        if (jk_text_equal(channel->device, device))
            return true;
    return false;
}

static bool match_by_name(jk_analysis *analysis, const char *gpu)
{
    bool found = false;
    for (size_t i = 0; i < analysis->sources.count; i++)
        if (is_within(analysis->trace, &analysis->sources.items[i].track->channel, gpu)) {
            analysis->result->channel_gpus[i] = (uintptr_t)gpu;
            found = true;
        }
    return found;
}

/* Where the kernels ran on one GPU and the channels of these roles show one device, those are the
 * same, unless each has a UUID to say otherwise. */
static bool match_alone(jk_analysis *analysis, const char *gpu, unsigned roles, bool *several)
{
    const jk_channel *only = NULL;
    for (size_t i = 0; i < analysis->sources.count; i++) {
        const jk_channel *channel = analysis->sources.items[i].channel;
        if (!((JK_ROLE_BIT(channel->role) | channel->also_covers) & roles) ||
            (only && (is_within(analysis->trace, channel, only->device) ||
                      channel->counting == JK_COUNTING_NEVER)))
            continue;
        *several |= only && !is_within(analysis->trace, only, channel->device) &&
                    only->counting != JK_COUNTING_NEVER;
        only = channel;
    }
    *several |= only && jk_text_starts(only->device, "GPU-") && jk_text_starts(gpu, "GPU-");
    for (size_t i = 0; only && !*several && i < analysis->sources.count; i++) {
        const jk_channel *channel = analysis->sources.items[i].channel;
        if ((JK_ROLE_BIT(channel->role) | channel->also_covers) & roles)
            analysis->result->channel_gpus[i] = (uintptr_t)gpu;
    }
    return only && !*several;
}

/* A GPU's own sensor; else that of a board which has the GPU in it; else a column of a log. */
static bool match(jk_analysis *analysis, const char *gpu, bool alone)
{
    static const unsigned roles[] = {JK_ROLE_BIT(JK_ROLE_GPU), JK_ROLE_BIT(JK_ROLE_MODULE),
                                     JK_ROLE_BIT(JK_ROLE_OTHER)};
    bool found = match_by_name(analysis, gpu);
    bool several = !alone;
    for (size_t i = 0; !found && !several && i < JK_LENGTH(roles); i++)
        found = match_alone(analysis, gpu, roles[i], &several);
    return found;
}

bool jk_match_gpus(jk_analysis *analysis)
{
    const jk_trace *trace = analysis->trace;
    JK_ARRAY(const char *) gpus = {0};
    jk_map seen = {0};
    analysis->result->channel_gpus = calloc(analysis->sources.count + 1, sizeof(uintptr_t));
    bool allocated = analysis->result->channel_gpus != NULL;
    for (size_t i = 0; allocated && i < trace->regions.count; i++) {
        const char *gpu = trace->regions.items[i].gpu;
        if (gpu && jk_map_get(&seen, (uintptr_t)gpu) == JK_NO_INDEX)
            allocated = jk_map_set(&seen, (uintptr_t)gpu, 0) && JK_PUSH(gpus, gpu);
    }
    for (size_t i = 0; allocated && i < gpus.count; i++)
        if (!match(analysis, gpus.items[i], gpus.count == 1))
            jk_trace_warn(analysis->notes,
                          "no channel is known to measure %s, so its kernels have no energy; "
                          "measure that GPU, or keep only its channel with --channel",
                          gpus.items[i]);
    analysis->has_kernels = gpus.count > 0;
    free((void *)gpus.items);
    jk_map_free(&seen);
    return allocated;
}
