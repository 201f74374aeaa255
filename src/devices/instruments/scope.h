/* One R&S RTB2004 or RTA4004 in a chain. A step that fails leaves that in `scpi`. */
#pragma once

#include "devices/instruments/scope_setup.h"
#include "devices/instruments/scpi.h"

typedef struct jk_scope {
    const jk_chain_setup *chain;
    const jk_scope_setup *setup;
    jk_scpi *scpi;
    size_t series;
    const char *ids[JK_SCOPE_INPUTS]; /* of its channels, in the setup's order */
    double lowest[JK_SCOPE_INPUTS];   /* the screen's edges, as it has rounded them */
    double highest[JK_SCOPE_INPUTS];
    bool armed;
    int64_t last_ns; /* of the latest record's last sample; or 0 */
} jk_scope;

void jk_scope_configure(jk_scope *scope);

/* Starts one acquisition, and returns once it waits for its trigger. */
void jk_scope_arm(jk_scope *scope);

/* Fails if something has set it off already, which would put the record at the wrong time. */
void jk_scope_check_waiting(jk_scope *scope);

void jk_scope_await_record(jk_scope *scope, int64_t trigger_ns);
void jk_scope_disarm(jk_scope *scope);

/* scope_download.c. It hands over whatever it gets, and warns of the rest. */
void jk_scope_download(jk_scope *scope, const jk_sink *sink, int64_t trigger_ns);

/* The time base's reference is a twelfth into the record, and the duration is what follows it. */
static inline double jk_record_length_s(const jk_chain_setup *chain)
{
    return chain->duration_s * 12 / 11;
}
