/* How a result is put into words, in the terminal and on a page alike. */
#pragma once

#include "base/units.h"
#include "energy/result.h"

typedef struct jk_phrase {
    char text[512];
} jk_phrase;

static inline jk_shown jk_joules(double value)
{
    return jk_show(value, JK_QUANTITY_ENERGY);
}

static inline jk_shown jk_watts(double value)
{
    return jk_show(value, JK_QUANTITY_POWER);
}

static inline jk_shown jk_duration(double value)
{
    return jk_show(value, JK_QUANTITY_TIME);
}

/* What the sensor could not see has no figure, only a range. */
static inline bool jk_is_resolved(const jk_energy *energy)
{
    return energy->status != JK_ENERGY_UNRESOLVED;
}

/* Regions are ranked by the total, or without one by the first channel. */
static inline const jk_energy *jk_main_energy(const jk_figures *figures)
{
    return figures->has_total ? &figures->total : figures->channels;
}

void jk_add_note(jk_phrase *notes, const char *note);

/* `currency` may be NULL. */
jk_phrase jk_say_cost(double cost, const char *currency);
jk_phrase jk_say_grams(double grams);

/* The 95% interval; empty if there is none. */
jk_phrase jk_say_range(const jk_energy *energy);

/* Its origin and its status, unless it is measured and in order. */
jk_phrase jk_say_caveats(const jk_energy *energy);

/* The same for a total, with what it covers. */
jk_phrase jk_say_total(const jk_energy *total);

/* The same for a channel, with its place in the total and its correction. */
jk_phrase jk_say_sensor(const jk_result *result, const jk_energy *energy);

/* The caveats of a node's or a rank's total, and how it ended if that was badly. */
jk_phrase jk_say_member(const jk_job_member *member);

/* For one that has a node with the most. */
jk_phrase jk_say_imbalance(jk_imbalance imbalance);

#define JK_OWN_SHARE_NOTE \
    "Own share splits a device among the ranks that recorded it, so those add up."

/* The label, or the id where another channel has that label too. */
const char *jk_channel_name(const jk_result *result, const jk_channel *channel);
