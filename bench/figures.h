/* What the benchmarks share. */
#pragma once

#include <joulekit/joulekit.h>

double now_s(void);

/* Ends the program with the error's message unless the status is JK_OK. */
void require(jk_status status, jk_error *const *error);

/* One line: the figure, its goal, whether that was met, and what it was made from. */
__attribute__((format(printf, 5, 6))) void report(const char *what, double figure, double goal,
                                                  const char *unit, const char *format, ...);

/* Whether every goal so far was met. */
bool all_met(void);

typedef struct usage {
    double seconds;
    double megabytes;
} usage;

/* Runs a command with its output thrown away, and ends the program if it fails. */
usage run_quietly(const char *const *command);
