/* For commands that are `run` and something more. */
#pragma once

#include "cli.h"

typedef struct run_choice {
    jk_run_options options;
    text_list work;
    text_list work_from;
} run_choice;

/* The command, and how to run it. */
extern const struct argp run_argp; /* run_choice */

typedef struct run_variant {
    const char *summary;     /* for --help */
    const struct argp *argp; /* its own options */
    void *input;
    /* Stands in for jk_run. If it gives a trace, that is reported even after a failure. */
    jk_status (*run)(void *input, const jk_session_options *session, const jk_run_options *options,
                     jk_trace **trace, int *exit_status, jk_error **error);
} run_variant;

int run_as(const run_variant *variant, int argc, char **argv);
