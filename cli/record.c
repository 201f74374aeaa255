#include <stdlib.h>
#include <unistd.h>

#include "cli.h"

enum {
    DURATION = 0x200,
    PID
};

typedef struct arguments {
    jk_record_options record;
    sensor_choice sensors;
} arguments;

static const struct argp_option options[] = {
    {"duration", DURATION, "TIME", 0, "Stop after this long, such as 30s", 0},
    {"pid", PID, "PID", 0, "Measure this process's GPUs, and stop when it ends", 0},
    {0},
};

static error_t parse(int key, char *text, struct argp_state *state)
{
    arguments *given = state->input;
    switch (key) {
    case DURATION:
        given->record.duration_s = parse_positive(state, "--duration", text, JK_QUANTITY_TIME);
        return 0;
    case PID:
        given->record.pid = (int)parse_count(state, "--pid", text, 1);
        return 0;
    case ARGP_KEY_END:
        if (!given->sensors.options.output)
            argp_error(state, "name the recording with -o FILE.jk");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

int command_record(int argc, char **argv)
{
    arguments given = {.record.size = sizeof given.record};
    const command_syntax syntax = {
        "-o FILE.jk",
        "Measure with no command: for a time, while a process lives, or until interrupted."
        "\v`joulekit mark --to FILE.jk` marks regions meanwhile, and `joulekit analyze FILE.jk` "
        "gives the result. In the file's name, %h is the host, %r the rank, %j the job and %s its "
        "step.",
        options, .parse = parse,
        .groups = (const option_group[]){{"Sensors:", &sensor_argp, &given.sensors},
                                         {"Recording:", &sampling_argp, &given.sensors},
                                         {NULL, &recording_argp, &given.sensors},
                                         {NULL, &keep_argp, &given.sensors},
                                         {0}}};
    parse_command(&syntax, argc, argv, &given);
    given.record.stop = stop_on_signals();
    if (isatty(STDERR_FILENO))
        fputs(
            "joulekit: recording; Ctrl-C stops it, and `joulekit analyze` then gives the result\n",
            stderr);
    jk_error *error = NULL;
    jk_session_options *session = &given.sensors.options;
    char *path = NULL;
    jk_status status = jk_rank_path(session->output, session->as_root, &path, &error);
    session->output = path;
    if (status == JK_OK)
        status = jk_record(session, &given.record, &error);
    free(path);
    return conclude(status, error);
}
