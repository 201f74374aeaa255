/* Adds up the results of a trace's tail, one stretch after another. A live view is a copy of it. */
#pragma once

#include <joulekit/live.h>

#include "energy/result.h"

enum {
    JK_HISTORY = 240 /* intervals */
};

/* A value's integral over the time for which it was known. */
typedef struct jk_sum {
    double amount;
    double seen_s;
} jk_sum;

typedef struct jk_account {
    jk_live_reading reading;
    size_t track; /* its channel's place in the trace */
    jk_sum interval;
    bool interval_has_gap;
    jk_sum overall;
    double energy_j; /* which, unlike the reading's, falls where power is negative */
    double history[JK_HISTORY];
} jk_account;

/* A zeroed one with `sensors`, `interval_ns` and the three times set is empty. */
struct jk_live_view {
    const jk_trace *sensors; /* the channels, as every tail has them */
    int64_t interval_ns;
    int64_t start_ns;
    int64_t end_ns; /* of what has been added */
    int64_t interval_end_ns;
    uint64_t intervals; /* that have ended */
    bool has_total;
    size_t channel_count;
    JK_ARRAY(jk_account) accounts; /* the total, the channels with energy, then the conditions */
    jk_trace *notes;               /* the latest warnings, or NULL */
};

typedef struct jk_live_view jk_ledger;

/* Adds the time up to `end_ns`, which the tail and its result must cover. False without memory. */
bool jk_ledger_add(jk_ledger *ledger, const jk_trace *tail, const jk_result *result,
                   int64_t end_ns);

/* Energies, means and peaks begin again from here. */
void jk_ledger_restart(jk_ledger *ledger);

/* NULL without memory. */
jk_live_view *jk_ledger_copy(const jk_ledger *ledger);
