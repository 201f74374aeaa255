#include "model/live/channels.h"

#include "base/text.h"

bool jk_channel_is_counter(const jk_channel *channel)
{
    return jk_text_starts(channel->id, JK_COUNTER_PREFIX) &&
           (channel->quantity == JK_QUANTITY_COUNT || channel->quantity == JK_QUANTITY_LOAD);
}

/* A voltage that is measured with a current is a supply's, and not the one that follows the clock.
 */
static bool is_supply(const jk_trace *trace, const jk_channel *voltage)
{
    for (size_t i = 0; i < trace->tracks.count; i++) {
        const jk_channel *other = &trace->tracks.items[i].channel;
        if (other->quantity == JK_QUANTITY_CURRENT && jk_same_device(other, voltage))
            return true;
    }
    return false;
}

static bool is_of_kind(const jk_channel *channel, jk_role role)
{
    const char *word = jk_word(&jk_roles, role);
    return role != JK_ROLE_OTHER && (channel->role == role || jk_text_has(channel->id, word) ||
                                     jk_text_has(channel->label, word));
}

/* 0 for a channel of some other chip. */
static int closeness(const jk_channel *channel, jk_use use, const jk_channel *counter,
                     const jk_channel *power)
{
    int score = use == JK_USE_MEMORY_FREQUENCY && jk_text_is(channel->device, "memory");
    if (jk_text_starts(channel->id, JK_COUNTER_PREFIX))
        score += 16;
    if (counter)
        score += 8 * jk_same_device(channel, counter) + 4 * is_of_kind(channel, counter->role);
    if (power)
        score += 2 * jk_same_device(channel, power) + is_of_kind(channel, power->role);
    /* A log's columns do not say whose they are. */
    return score + (!counter && !channel->host);
}

const jk_track *jk_state_track(const jk_trace *trace, jk_use use, const jk_channel *counter,
                               const jk_channel *power)
{
    const jk_track *best = NULL;
    int most = 0;
    for (size_t i = 0; i < trace->tracks.count; i++) {
        const jk_track *track = &trace->tracks.items[i];
        const jk_channel *channel = &track->channel;
        bool of_memory = jk_text_has(channel->id, "mem") || jk_text_has(channel->id, "emc");
        if (channel->quantity != jk_use_quantity(use) || track->series == JK_NO_INDEX ||
            of_memory != (use == JK_USE_MEMORY_FREQUENCY) ||
            (use == JK_USE_VOLTAGE && is_supply(trace, channel)))
            continue;
        int own = closeness(channel, use, counter, power);
        best = own > most ? track : best;
        most = own > most ? own : most;
    }
    return best;
}
