#include <joulekit/cluster.h>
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
    case ARGP_KEY_INIT:
        state->child_inputs[0] = state->child_inputs[1] = &given->sensors;
        return 0;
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
    const struct argp argp = {
        options, parse, "-o FILE.jk",
        "Measure with no command: for a time, while a process lives, or until interrupted."
        "\v`joulekit mark --to FILE.jk` marks regions meanwhile, and `joulekit analyze FILE.jk` "
        "gives the result. In the file's name, %h is the host, %r the rank, %j the job and %s its "
        "step.",
        .children = (const struct argp_child[]){
            {&sensor_argp, 0, "Sensors:", 1}, {&recording_argp, 0, "Recording:", 2}, {0}}};
    arguments given = {.record.size = sizeof given.record};
    argp_parse(&argp, argc, argv, 0, NULL, &given);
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
    return status == JK_OK ? 0 : fail(error, EXIT_FAILED);
}
