/* What the benchmarks share. */
#pragma once

#include <joulekit/joulekit.h>

double now_s(void);

/* Ends the program with the error's message unless the status is JK_OK. */
void require(jk_status status, jk_error *const *error);

/* A measurement beside its floor or peer from the same run. Less is better. */
typedef struct figure {
    const char *what; /* "ours / the floor" */
    double ours;
    double floor;
    const char *unit;  /* of both */
    double most_ratio; /* the goal for ours / floor, or 0 */
    double most;       /* or else the goal for ours, in its unit, or 0 */
    const char *note;  /* or NULL */
} figure;

/* Prints it as figures.py does, and scripts/bench counts: the ratio, the two, and the verdict. */
void show(figure one);
#define SHOW(...) show((figure){__VA_ARGS__})

/* Whether every goal so far was met. */
bool all_met(void);

typedef struct usage {
    double seconds;
    double megabytes;
} usage;

/* Runs a command with its output thrown away, and ends the program if it fails. */
usage run_quietly(const char *const *command);
