/* What `joulekit sweep` was asked to do. */
#pragma once

#include "run.h"

typedef struct sweep_choice {
    jk_sweep_options sweep;
    run_choice run;
    sensor_choice sensors;
    analysis_choice analysis;
    jk_report_format format;
    text_list parameters;
    text_list settings[3]; /* clocks, caps and fans */
    text_list outputs;
    const char *summary;
    const char *tables[2]; /* for training: all of it, and the idle part */
    bool dry_run;
    bool quiet;
} sweep_choice;

/* `given` must stay where it is. Ends the program if usage is wrong. */
void parse_sweep(int argc, char **argv, sweep_choice *given);
