/* The file that says how oscilloscopes are wired and set. docs/instruments.md describes it. */
#pragma once

#include <jansson.h>
#include <joulekit/units.h>
#include <stdbool.h>

enum {
    JK_SCOPE_INPUTS = 4,
    JK_MOST_SCOPES = 16
};

typedef struct jk_input_setup {
    unsigned number; /* from 1 */
    const char *rail;
    const char *label;
    const char *frames;   /* their name, if it carries their pulses */
    jk_quantity quantity; /* voltage or current */
    double attenuation;   /* at the probe's tip for each volt at the input; 0 if it tells that */
    double range;         /* from the bottom of the screen to its top */
    double offset;        /* at its middle */
    double zero;
    double skew_s;
    unsigned fifty_ohms;
    unsigned bandwidth_limited;
    unsigned inverted;
    unsigned high_resolution;
} jk_input_setup;

typedef struct jk_scope_setup {
    const char *name;
    const char *resource;
    double delay_s; /* from the first scope's trigger to its own */
    jk_input_setup inputs[JK_SCOPE_INPUTS];
    size_t input_count;
} jk_scope_setup;

typedef struct jk_chain_setup {
    json_t *document; /* which holds the strings; the caller frees it, even after a failure */
    double duration_s;
    double rate_hz;
    const char *trigger;
    double trigger_input; /* of the first scope; 0 for its external one */
    double trigger_level_v;
    unsigned trigger_falls;
    double chain_level_v;
    const char *frame_pin;
    jk_scope_setup scopes[JK_MOST_SCOPES];
    size_t scope_count;
} jk_chain_setup;

JK_MUST_CHECK jk_status jk_chain_setup_read(jk_chain_setup *setup, const char *path,
                                            jk_error **error);

/* The input of that scope that measures this of a rail, or NULL. */
const jk_input_setup *jk_rail_input(const jk_scope_setup *scope, const char *rail,
                                    jk_quantity quantity);
