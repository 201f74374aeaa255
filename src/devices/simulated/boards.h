/* The simulated boards, and how each is set in this process. */
#pragma once

#include <joulekit/trace.h>
#include <stdatomic.h>

enum {
    JK_MOST_SIMULATED_CLOCKS = 16
};

/* Zero is how a board starts. */
typedef struct jk_board_state {
    _Atomic size_t steps_down; /* from the highest clock to the one that it runs at */
    _Atomic double fan_above_half;
    atomic_bool held;
} jk_board_state;

typedef struct jk_board {
    const char *name;
    jk_role role;
    double idle_w;
    double swing_w; /* for each busy core, at the highest voltage */
    double tau_s;   /* a low-pass filter, or else: */
    double window_s;
    double update_s;
    double step_w;
    const char *response;
    int64_t period_ms; /* the truth is a mean over it, so it bounds how sharp an edge can be */
    double least_v;    /* voltage rises evenly with the clock */
    double most_v;
    size_t clock_count;
    double clocks_mhz[JK_MOST_SIMULATED_CLOCKS]; /* rising */
    jk_board_state *state;
} jk_board;

JK_MUST_CHECK jk_status jk_board_find(const char *name, const jk_board **board, jk_error **error);

/* The place among its clocks of the one that it runs at. */
size_t jk_board_level(const jk_board *board);

double jk_board_volts(const jk_board *board, size_t level);

/* What a core adds while it runs. A lower clock also lets it run less, which makes V^2 f. */
double jk_board_core_w(const jk_board *board, size_t level);
